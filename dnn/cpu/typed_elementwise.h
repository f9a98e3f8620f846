#pragma once

#include "dnn/core/elementwise.h"
#include "dnn/core/indexing.h"
#include "dnn/core/kernel.h"
#include "dnn/core/quantized.h"
#include "dnn/cpu/micro_kernels.h"

/// Element-wise kernels for what is not all float32. Each gives a kernel with no `run` for a
/// problem that is left to the reference.
namespace wrenlite::dnn::cpu {

Kernel typed_kernel(const MicroKernels& micro, const UnaryProblem& problem);
Kernel typed_kernel(const MicroKernels& micro, const BinaryProblem& problem);
Kernel typed_kernel(const MicroKernels& micro, const SelectProblem& problem);
/// The two types differ.
Kernel typed_kernel(const MicroKernels& micro, const CopyProblem& problem);

/// For any layouts of the scale and the zero point.
Kernel typed_quantize(const MicroKernels& micro, const QuantizeProblem& problem);
Kernel typed_dequantize(const MicroKernels& micro, const QuantizeProblem& problem);

}  // namespace wrenlite::dnn::cpu
