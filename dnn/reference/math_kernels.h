#pragma once

#include "dnn/core/math_kernels.h"

namespace wrenlite::dnn {

class ReferenceMathKernels : public MathKernels {
 public:
  Kernel determinant(const DeterminantProblem& problem) const override;
  Kernel matrix_inverse(const MatrixInverseProblem& problem) const override;
  Kernel svd(const SvdProblem& problem) const override;
  Kernel fourier(const FourierProblem& problem, int threads) const override;
  Kernel inverse_erf(const InverseErfProblem& problem) const override;
  Kernel unique(const UniqueProblem& problem) const override;
  Kernel random(const RandomProblem& problem) const override;
  Kernel random_draw(const RandomDrawProblem& problem) const override;
  Kernel assert_within(const AssertWithinProblem& problem) const override;
  Kernel forest(const ForestProblem& problem, int threads) const override;
  Kernel one_vs_one(const OneVsOneProblem& problem, int threads) const override;
};

}  // namespace wrenlite::dnn
