#pragma once

#include "dnn/core/kernel.h"
#include "dnn/core/matmul.h"
#include "dnn/core/strided_loop.h"
#include "dnn/cpu/micro_kernels.h"

namespace wrenlite::dnn::cpu {

/// The matrices of a batched product, and their rows.
struct MatrixBatches {
  enum Operand { kY, kA, kB, kResidual };

  /// `b` is the layout of its matrices' first elements. Matrices that share one b and follow each
  /// other evenly become one taller matrix.
  MatrixBatches(const MatMulProblem& problem, const Layout& b);

  int64_t count() const { return loop.count(first_axis); }

  StridedLoop loop;
  StridedLoop::Axis rows;
  /// 1 if the innermost batch axis has become part of `rows`.
  int first_axis = 0;
};

/// For products that do not repay packing all of b for the float32 tile: those of other types, of a
/// few columns, or of few rows times a b that changes. For the rest it has no `run`.
Kernel direct_matmul(const MicroKernels& micro, const MatMulProblem& problem, int threads);

}  // namespace wrenlite::dnn::cpu
