#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

/// The process that hosts the library: its forks, its other libraries, its console and its log.
namespace wrenlite::platform {

/// As pthread_atfork. Does nothing where there is no fork.
void at_fork(void (*prepare)(), void (*in_parent)(), void (*in_child)());

/// The file of the shared library or program that holds this code, or "".
std::string own_file();

/// Keeps that file's code in memory for good, for the sake of threads that run it. Only Windows
/// needs the call: elsewhere the linker marks the library.
void stay_loaded();

/// A shared library, which is never unloaded. Null if it cannot be loaded, and `error` says why.
void* load_library(const std::string& path, std::string& error);
/// Null if there is none.
void* find_symbol(void* library, const char* name);

enum class Severity : uint8_t { debug, info, warning, error };

/// Where an app's stderr is lost: Android's logcat, Apple's unified log, a Windows debugger.
void write_to_system_log(Severity severity, const char* line);

/// For programs, not libraries. Until exit, the console shows UTF-8 and obeys ANSI escapes.
void prepare_console();
bool is_terminal(std::FILE* stream);

/// The most that has been resident so far, with the pages of mapped files, or 0 if unknown.
int64_t peak_memory_bytes();

/// Or "", if the system does not say.
std::string processor_name();

}  // namespace wrenlite::platform
