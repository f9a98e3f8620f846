#pragma once

#include "dnn/core/kernels.h"

/// Products of 8-bit integers, less their zero points, summed in int32, which wraps around.
namespace wrenlite::dnn {

/// Zero points have their tensor's type, and are 0 if absent. Only a convolution has a bias.
enum IntegerInput { kIntegers, kFilters, kIntegersZeroPoint, kFiltersZeroPoint, kIntegerBias };

struct IntegerOperand {
  bool is_signed = false;
  /// Whether there is a zero point for each row of a, column of b or output channel.
  bool has_many_zero_points = false;
};

/// Frame: IntegerInput -> y. There is no residual or activation, and x has one zero point.
Kernel integer_conv(const ConvProblem& problem, IntegerOperand x, IntegerOperand weights,
                    const Kernels& kernels, int threads);

/// Frame: IntegerInput -> y. All three matrices are dense.
Kernel integer_matmul(const MatMulProblem& problem, IntegerOperand a, IntegerOperand b,
                      const Kernels& kernels);

}  // namespace wrenlite::dnn
