#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: x. Gives the indices of its non-zero elements, as int64 {rank, count}.
struct NonZero {
  static constexpr std::string_view name = "NonZero";

  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
