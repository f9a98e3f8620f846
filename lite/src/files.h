#pragma once

#include <span>
#include <string>
#include <string_view>

#include "formats/file.h"

namespace wrenlite {

using formats::Bytes;

template <class Container>
Bytes as_bytes(const Container& container) {
  return std::as_bytes(std::span(container));
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// What errno says.
std::string last_system_error();
/// Whether there is such a file, and it is not empty.
bool has_contents(const std::string& path);
/// With its parents, unless it is there.
void make_folder(const std::string& folder);
/// Replaces the file in one step, so that a failure leaves the old one whole.
void write_file(const std::string& path, Bytes contents);

}  // namespace wrenlite
