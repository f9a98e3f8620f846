#pragma once

#include "dnn/cpu/sampling_loops.h"
#include "dnn/reference/image_kernels.h"
#include "dnn/reference/math_kernels.h"

/// The tuned parts of the kernel table for images and rare mathematics.
namespace wrenlite::dnn::cpu {

class TunedImageKernels : public ReferenceImageKernels {
 public:
  explicit TunedImageKernels(const MicroKernels& micro) : micro_(micro) {}

  Kernel resize(const ResizeProblem& problem, int threads) const override;
  Kernel sample(const SampleProblem& problem) const override;
  Kernel roi_align(const RoiAlignProblem& problem, int threads) const override;
  Kernel scored_nms(const ScoredNmsProblem& problem, int threads) const override;
  Kernel max_pool_indices(const MaxPoolIndicesProblem& problem, int threads) const override;
  Kernel sum_patches(const SumPatchesProblem& problem) const override;

 private:
  const MicroKernels& micro_;
};

class TunedMathKernels : public ReferenceMathKernels {
 public:
  explicit TunedMathKernels(const MicroKernels& micro) : micro_(micro) {}

  Kernel fourier(const FourierProblem& problem, int threads) const override;
  Kernel unique(const UniqueProblem& problem) const override;
  Kernel random(const RandomProblem& problem) const override;

 private:
  const MicroKernels& micro_;
};

}  // namespace wrenlite::dnn::cpu
