#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: square matrices {..., n, n} of floats. Gives their determinants {...}.
struct Determinant {
  static constexpr std::string_view name = "Determinant";

  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
