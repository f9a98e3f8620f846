// An option is honoured, accepted as a hint (see entries.h), or refused.

#include <algorithm>
#include <utility>

#include "lite-c/onnxruntime/entries.h"
#include "lite-c/onnxruntime/status.h"

namespace wrenlite::ort {
namespace {

const char* text_or_null(const Texts& texts, Text key) {
  const auto found = texts.find(key);
  return found != texts.end() ? found->second.c_str() : nullptr;
}

}  // namespace

Owned<Env> CreateEnvWithGlobalThreadPools(int, Unused, const ThreadingOptions& threading) {
  auto env = create<Env>();
  env->threads = threading.threads;
  return env;
}

Owned<Env> CreateEnvWithCustomLoggerAndGlobalThreadPools(Unused, Unused, int level, Unused name,
                                                         const ThreadingOptions& threading) {
  return CreateEnvWithGlobalThreadPools(level, name, threading);
}

const char* GetBuildInfoString() { return "Wrenlite " WRENLITE_VERSION_TEXT; }

Owned<SessionOptions> CloneSessionOptions(const SessionOptions& options) {
  return std::make_unique<SessionOptions>(options);
}

void DisablePerSessionThreads(SessionOptions& options) { options.uses_threads_of_env = true; }
void EnableMemPattern(SessionOptions& options) { options.has_memory_pattern = true; }
void DisableMemPattern(SessionOptions& options) { options.has_memory_pattern = false; }
int GetMemPatternEnabled(const SessionOptions& options) { return options.has_memory_pattern; }

void SetSessionGraphOptimizationLevel(SessionOptions& options, int level) {
  constexpr int kHighestNumbered = 3;
  constexpr int kAll = 99;
  require((level >= 0 && level <= kHighestNumbered) || level == kAll,
          "{} is no level of optimisation", level);
  options.optimizes = level > 0;
}

void AddFreeDimensionOverrideByName(SessionOptions& options, Text axis, int64_t extent) {
  require(extent >= 0, "an axis cannot have an extent of {}", extent);
  options.fixed_extents[std::string(axis)] = extent;
}

void SessionOptionsSetLoadCancellationFlag(SessionOptions& options, bool cancels) {
  options.cancels_load.is_raised = cancels;
}

void AddSessionConfigEntry(SessionOptions& options, Text key, Text value) {
  const std::string own_key(key);
  std::string own_value(value);
  check(wrenlite_check_onnxruntime_config(own_key.c_str(), own_value.c_str()));
  options.config[own_key] = std::move(own_value);
}

int HasSessionConfigEntry(const SessionOptions& options, Text key) {
  return options.config.contains(key);
}

void GetSessionConfigEntry(const SessionOptions& options, Text key, char* value, size_t& size) {
  const char* found = text_or_null(options.config, key);
  require(found != nullptr, "there is no entry '{}'", key);
  const size_t room = std::exchange(size, Text(found).size() + 1);
  if (value == nullptr) return;
  require(room >= size, "the entry needs {} bytes, but its buffer has {}", size, room);
  std::copy_n(found, size, value);
}

Owned<KeyValuePairs> GetSessionOptionsConfigEntries(const SessionOptions& options) {
  auto pairs = create<KeyValuePairs>();
  for (const auto& [key, value] : options.config) AddKeyValuePair(*pairs, key, value);
  return pairs;
}

void SetOptimizedModelFilePath(SessionOptions&, const PathChar& path) {
  require_supported(path == 0, "Wrenlite writes no ONNX files; load_and_run can save a .wren file");
}

void RunOptionsSetTerminate(RunOptions& options) { options.terminates.is_raised = 1; }
void RunOptionsUnsetTerminate(RunOptions& options) { options.terminates.is_raised = 0; }
const char* RunOptionsGetRunTag(const RunOptions& options) { return options.tag.c_str(); }

void RunOptionsSetRunTag(RunOptions& options, const char* tag) {
  if (tag != nullptr) options.tag = tag;
}

/// All of a run's keys concern arenas, or providers that Wrenlite lacks.
void AddRunConfigEntry(RunOptions& options, Text key, Text value) {
  require(!key.empty(), "the key is empty");
  options.config[std::string(key)] = value;
}

const char* GetRunConfigEntry(const RunOptions& options, Text key) {
  return text_or_null(options.config, key);
}

void CreateKeyValuePairs(void*& pairs) {
  pairs = nullptr;
  pairs = Object::give_to_caller(create<KeyValuePairs>());
}

void AddKeyValuePair(KeyValuePairs& pairs, Text key, Text value) {
  if (key.empty()) return;
  RemoveKeyValuePair(pairs, key);
  const auto& [own_key, own_value] = *pairs.texts.emplace(key, value).first;
  pairs.values.reserve(pairs.texts.size());
  pairs.keys.push_back(own_key.c_str());
  pairs.values.push_back(own_value.c_str());
}

void RemoveKeyValuePair(KeyValuePairs& pairs, Text key) {
  const auto found = pairs.texts.find(key);
  if (found == pairs.texts.end()) return;
  std::erase(pairs.keys, found->first.c_str());
  std::erase(pairs.values, found->second.c_str());
  pairs.texts.erase(found);
}

const char* GetKeyValue(const KeyValuePairs& pairs, Text key) {
  return text_or_null(pairs.texts, key);
}

void GetKeyValuePairs(const KeyValuePairs& pairs, TextList& keys, TextList& values, size_t& count) {
  keys = pairs.keys.data();
  values = pairs.values.data();
  count = pairs.keys.size();
}

}  // namespace wrenlite::ort
