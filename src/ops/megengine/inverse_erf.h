#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: x. The inverse of erf, or of erfc.
struct InverseErf {
  static constexpr std::string_view name = "InverseErf";
  bool complementary = false;

  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
