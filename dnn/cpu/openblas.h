#pragma once

#include "dnn/core/matmul.h"
#include "dnn/core/window.h"
#include "dnn/cpu/algorithm_cache.h"
#include "dnn/cpu/work.h"

/// OpenBLAS as a second way to multiply, in a build with WRENLITE_WITH_OPENBLAS. The problems are
/// float32, and their sums are not empty.
namespace wrenlite::dnn::cpu {

bool has_openblas();

/// These have no `run` if OpenBLAS is absent, cannot address the operands, or is not the choice.
/// It is the choice where WRENLITE_GEMM says "openblas", on processors without a tuned tile, and
/// where the policy measures it to be faster.
Kernel openblas_if_chosen(const MicroKernels& micro, const MatMulProblem& problem,
                          AlgorithmPolicy policy, int threads);
Kernel openblas_if_chosen(const MicroKernels& micro, const ConvProblem& problem,
                          AlgorithmPolicy policy, int threads);

/// The same, whatever the choice would be.
Kernel openblas_kernel(const MicroKernels& micro, const MatMulProblem& problem, int threads);
Kernel openblas_kernel(const MicroKernels& micro, const ConvProblem& problem, int threads);

}  // namespace wrenlite::dnn::cpu
