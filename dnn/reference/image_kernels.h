#pragma once

#include "dnn/core/image_kernels.h"

namespace wrenlite::dnn {

class ReferenceImageKernels : public ImageKernels {
 public:
  Kernel resize(const ResizeProblem& problem, int threads) const override;
  Kernel sample(const SampleProblem& problem) const override;
  Kernel roi_align(const RoiAlignProblem& problem, int threads) const override;
  Kernel region_pool(const RegionPoolProblem& problem) const override;
  Kernel deformable_region_pool(const DeformableRegionPoolProblem& problem,
                                int threads) const override;
  Kernel scored_nms(const ScoredNmsProblem& problem, int threads) const override;
  Kernel sorted_nms(const SortedNmsProblem& problem) const override;
  Kernel max_pool_indices(const MaxPoolIndicesProblem& problem, int threads) const override;
  Kernel sum_patches(const SumPatchesProblem& problem) const override;
  Kernel optical_flow(const OpticalFlowProblem& problem, int threads) const override;
};

}  // namespace wrenlite::dnn
