#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// The votes of a support vector classifier. dnn::OneVsOneProblem has its inputs and outputs.
struct OneVsOne {
  static constexpr std::string_view name = "OneVsOne";

  static FloatRoles float_roles() { return {.outputs = 0b10}; }
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
