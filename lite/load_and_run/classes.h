// Reading an output as the scores of classes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dnn/core/tensor.h"

namespace wrenlite::tool {

/// One label per line.
std::vector<std::string> read_labels(const std::string& path);

/// Whether the shape is [classes] or [batch, classes], leaving aside later extents of 1.
bool holds_classes(const Shape& shape);

struct LikelyClass {
  size_t index = 0;
  double probability = 0;
  std::optional<std::string> label;
};

using TopClasses = std::vector<LikelyClass>;

/// The `count` likeliest classes of each item. Scores that are not yet probabilities go through a
/// softmax. `labels` may be empty.
std::vector<TopClasses> top_classes(const Tensor& scores, const std::vector<std::string>& labels,
                                    int count);
void print_top_classes(const std::vector<TopClasses>& items);

}  // namespace wrenlite::tool
