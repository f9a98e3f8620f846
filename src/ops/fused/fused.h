#pragma once

#include <vector>

#include "dnn/core/fused.h"
#include "ops/layers/conv.h"

/// Operators that passes make from verified nodes of a specialised graph. They are never inferred
/// and never stored.
namespace wrenlite::ops {

/// What a fused operator has in place of inference.
struct MadeByPass {
  void infer(InferContext&) const { fail("only a pass can make a fused operator"); }
};

/// See dnn::ConvChainProblem, also for the inputs.
struct ConvChain : MadeByPass {
  static constexpr std::string_view name = "ConvChain";
  std::vector<Conv> layers;

  FloatRoles float_roles() const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// See dnn::ElementwiseChainProblem.
struct ElementwiseChain : MadeByPass {
  static constexpr std::string_view name = "ElementwiseChain";
  std::vector<dnn::ChainStep> steps;

  FloatRoles float_roles() const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
