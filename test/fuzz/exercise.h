#pragma once

#include <string>
#include <string_view>

namespace wrenlite::fuzz {

struct Limits {
  /// For each load and run.
  double seconds = 0;
  size_t memory_bytes = 0;
  /// A larger input is given a smaller shape.
  size_t input_bytes = 0;
  /// The only file that may be written. Some models are loaded from there, and so mapped.
  std::string path;
};

enum class Outcome { ran, refused, timed_out };

/// Loads a model and runs it, on its own shapes and on others. The settings and the inputs follow
/// from its bytes. An exception escapes only if it is a fault: one that would name no cause.
Outcome exercise(std::string_view model, const Limits& limits);

}  // namespace wrenlite::fuzz
