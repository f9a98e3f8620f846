#pragma once

#include "dnn/core/kernels.h"
#include "graph/infer_context.h"

namespace wrenlite {

/// A folded result is kept for good, so it may be only this many times what it replaces.
inline constexpr int64_t kFoldingGrowth = 8;

/// Whether the node can be computed while planning, and its results are small enough to keep.
bool is_worth_folding(const Graph& graph, const Node& node,
                      std::span<const InferContext::Output> outputs);

/// Runs one core operator at once, outside any plan. `outputs` is what its infer() gave for these
/// inputs, of which the absent ones are null.
PooledVector<Tensor> evaluate(const Operator& op, std::span<const Tensor> inputs,
                              std::span<const InferContext::Output> outputs,
                              const dnn::Kernels& kernels);

}  // namespace wrenlite
