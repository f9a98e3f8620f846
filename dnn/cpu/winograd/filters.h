#pragma once

#include "dnn/cpu/conv.h"
#include "dnn/cpu/winograd/tiling.h"

namespace wrenlite::dnn::cpu {

/// The transformed filters as {panel, point, segment, input, column}, the order in which a block of
/// tiles reads them. Then comes each input channel's importance, the sum of its weights' squares,
/// padded to whole vectors.
PackedWeights winograd_filters(const MicroKernels& micro, const ConvJob& job,
                               const WinogradTiling& tiling, const Panels& panels,
                               ScratchPlan& scratch);

}  // namespace wrenlite::dnn::cpu
