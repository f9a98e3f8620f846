#pragma once

#include "dnn/core/image_kernels.h"
#include "graph/operator.h"

namespace wrenlite::ops {

using dnn::FlowEffort;

/// Inputs: uint8 frames {N, T, H, W, 4}, as RGBA or BGRA. Gives int16 {N, T - 1, ceil(H / 4),
/// ceil(W / 4), 2}: how far right and down each block of 4 x 4 pixels has moved by the next frame,
/// in 1/32 of a pixel. It is an estimate, and 0 for frames with a side of under 10 pixels.
struct OpticalFlow {
  static constexpr std::string_view name = "OpticalFlow";
  FlowEffort effort = FlowEffort::medium;

  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
