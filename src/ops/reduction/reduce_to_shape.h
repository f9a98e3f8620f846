#pragma once

#include "dnn/core/along_axis.h"
#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: x, a shape that broadcasts to that of x. Reduces x to that shape.
struct ReduceToShape {
  static constexpr std::string_view name = "ReduceToShape";
  dnn::Reduction reduction = dnn::Reduction::sum;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops
