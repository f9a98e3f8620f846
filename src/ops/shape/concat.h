#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: one or more tensors that differ only along `axis`, except that an empty one may have
/// any shape.
struct Concat {
  static constexpr std::string_view name = "Concat";
  int64_t axis = 0;

  static FloatRoles float_roles() { return {Flow::picks, FloatRoles::kAll}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
