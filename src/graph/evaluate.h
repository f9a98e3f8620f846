#pragma once

#include "dnn/core/kernels.h"
#include "graph/infer_context.h"

namespace wrenlite {

/// Runs one core operator at once, outside any plan. `outputs` is what its infer() gave for these
/// inputs, of which the absent ones are null.
std::vector<Tensor> evaluate(const Operator& op, const std::vector<Tensor>& inputs,
                             const std::vector<InferContext::Output>& outputs,
                             const dnn::Kernels& kernels);

}  // namespace wrenlite
