#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: indices, the number of classes, the two values {off, on}. Adds an axis of classes that
/// is on at each index. A negative index counts from the end; one out of range turns nothing on.
struct OneHot {
  static constexpr std::string_view name = "OneHot";
  int64_t axis = -1;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops
