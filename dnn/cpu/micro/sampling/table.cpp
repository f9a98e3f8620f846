#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/micro/loops.h"
#include "dnn/cpu/micro/sampling/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

constexpr bool kInterpolates = is_selected("operator", "Resize");

constinit const SamplingLoops kSamplingLoops = {
    .blend_lines = kInterpolates || is_selected("operator", "RoiAlign") ? blend_lines : nullptr,
    .blend_byte_lines = kInterpolates ? blend_byte_lines : nullptr,
    .blend_lanes = kResizesImages ? blend_lanes : nullptr,
    .sample_grid = kSamplesGrids ? sample_grid : nullptr,
    .find_largest = is_selected("operator", "MaxPoolIndices") ? find_largest : nullptr,
    .overlaps_any = is_selected("operator", "NonMaxSuppression") ? overlaps_any : nullptr,
    .flow = is_selected("operator", "OpticalFlow") ? &kFlowLoops : nullptr,
};

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
