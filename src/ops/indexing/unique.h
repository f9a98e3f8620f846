#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Finds the distinct slices of x along `axis`. Inputs: x. Gives, as int64, where each first
/// occurs, which of them each slice is, and how often each occurs. All NaNs are one value, the
/// largest.
struct Unique {
  static constexpr std::string_view name = "Unique";
  int64_t axis = 0;
  /// Whether they are listed in ascending order, not in the order in which they first occur.
  bool sorted = true;

  bool operator==(const Unique&) const = default;
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
