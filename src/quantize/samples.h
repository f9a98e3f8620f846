#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "dnn/core/tensor.h"

namespace wrenlite::quantize {

/// Typical inputs of a model. Each is asked for several times, so that any number fit in memory.
struct Samples {
  using Visitor = FunctionRef<void(int64_t index, const std::vector<Tensor>& inputs)>;

  int64_t count = 0;
  /// A sample's tensors, in the order of the graph's inputs. They must be the same each time.
  std::function<std::vector<Tensor>(int64_t index)> read;
  /// What messages call a sample.
  std::function<std::string(int64_t index)> name = [](int64_t i) { return std::to_string(i); };
  /// Is called before each step of a stage of the work. It may throw, to cancel.
  std::function<void(std::string_view stage, int64_t done, int64_t total)> on_progress =
      [](std::string_view, int64_t, int64_t) {};

  /// Puts the sample's name in front of an Error.
  void visit(int64_t index, Visitor visitor) const;
  void for_each(std::string_view stage, Visitor visitor) const;
};

}  // namespace wrenlite::quantize
