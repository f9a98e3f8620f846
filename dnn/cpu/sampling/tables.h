#pragma once

#include "dnn/cpu/sampling_loops.h"
#include "dnn/reference/image_kernels.h"
#include "dnn/reference/math_kernels.h"

/// The tuned parts of the kernel table for images and rare mathematics. The entries only prepare
/// kernels, so they are marked to be compiled for size.
namespace wrenlite::dnn::cpu {

class TunedImageKernels : public ReferenceImageKernels {
 public:
  explicit TunedImageKernels(const MicroKernels& micro) : micro_(micro) {}

  [[gnu::cold]] Kernel resize(const ResizeProblem& problem, int threads) const override;
  [[gnu::cold]] Kernel sample(const SampleProblem& problem) const override;
  [[gnu::cold]] Kernel roi_align(const RoiAlignProblem& problem, int threads) const override;
  [[gnu::cold]] Kernel scored_nms(const ScoredNmsProblem& problem, int threads) const override;
  [[gnu::cold]] Kernel max_pool_indices(const MaxPoolIndicesProblem& problem,
                                        int threads) const override;
  [[gnu::cold]] Kernel sum_patches(const SumPatchesProblem& problem) const override;
  [[gnu::cold]] Kernel optical_flow(const OpticalFlowProblem& problem, int threads) const override;

 private:
  const MicroKernels& micro_;
};

class TunedMathKernels : public ReferenceMathKernels {
 public:
  explicit TunedMathKernels(const MicroKernels& micro) : micro_(micro) {}

  [[gnu::cold]] Kernel fourier(const FourierProblem& problem, int threads) const override;
  [[gnu::cold]] Kernel unique(const UniqueProblem& problem) const override;
  [[gnu::cold]] Kernel random(const RandomProblem& problem) const override;
  [[gnu::cold]] Kernel forest(const ForestProblem& problem, int threads) const override;

 private:
  const MicroKernels& micro_;
};

}  // namespace wrenlite::dnn::cpu
