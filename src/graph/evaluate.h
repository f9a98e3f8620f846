#pragma once

#include "dnn/core/kernels.h"
#include "graph/infer_context.h"

namespace wrenlite {

/// A folded result is kept for good, so it may be only this many times what it replaces.
inline constexpr int64_t kFoldingGrowth = 8;

/// Whether the node can be computed while planning, and its results are small enough to keep.
bool is_worth_folding(const Graph& graph, const Node& node,
                      const std::vector<InferContext::Output>& outputs);

/// Runs one core operator at once, outside any plan. `outputs` is what its infer() gave for these
/// inputs, of which the absent ones are null.
std::vector<Tensor> evaluate(const Operator& op, const std::vector<Tensor>& inputs,
                             const std::vector<InferContext::Output>& outputs,
                             const dnn::Kernels& kernels);

}  // namespace wrenlite
