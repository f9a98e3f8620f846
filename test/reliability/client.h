#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "lite-c/wrenlite_c.h"

/// What the programs in this folder do with a network whose inputs are float32. None of it
/// allocates.
namespace wrenlite::test {

inline void expect(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "expected %s; the last error was: %s\n", what, LITE_get_last_error());
  std::_Exit(1);
}

inline bool fill_inputs(LiteNetwork network) {
  size_t count = 0;
  if (LITE_get_all_input_name(network, &count, nullptr) != 0) return false;
  for (size_t index = 0; index < count; ++index) {
    const char* name = nullptr;
    LiteTensor input = nullptr;
    void* memory = nullptr;
    size_t bytes = 0;
    if (LITE_get_input_name(network, index, &name) != 0 ||
        LITE_get_io_tensor(network, name, LITE_INPUT, &input) != 0 ||
        LITE_get_tensor_memory(input, &memory) != 0 ||
        LITE_get_tensor_total_size_in_byte(input, &bytes) != 0) {
      return false;
    }
    for (size_t i = 0; i < bytes / sizeof(float); ++i)
      static_cast<float*>(memory)[i] = static_cast<float>(i % 5) - 1;
  }
  return true;
}

/// A hash of the first output's bytes, or 0 if a call fails.
inline uint64_t result_of(LiteNetwork network) {
  const char* name = nullptr;
  LiteTensor output = nullptr;
  void* memory = nullptr;
  size_t bytes = 0;
  if (LITE_get_output_name(network, 0, &name) != 0 ||
      LITE_get_io_tensor(network, name, LITE_OUTPUT, &output) != 0 ||
      LITE_get_tensor_memory(output, &memory) != 0 ||
      LITE_get_tensor_total_size_in_byte(output, &bytes) != 0) {
    return 0;
  }
  return std::hash<std::string_view>()({static_cast<const char*>(memory), bytes});
}

/// As result_of(), after a run.
inline uint64_t run(LiteNetwork network) {
  const bool ran = fill_inputs(network) && LITE_forward(network) == 0 && LITE_wait(network) == 0;
  return ran ? result_of(network) : 0;
}

}  // namespace wrenlite::test
