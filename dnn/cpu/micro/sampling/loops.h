#pragma once

#include "dnn/cpu/micro/vector.h"
#include "dnn/cpu/sampling_loops.h"

/// The entries of SamplingLoops, for one instruction set.
namespace wrenlite::dnn::cpu::WRENLITE_ISA {

using IndexTag = hn::RebindToSigned<Tag>;
using IndexVec = hn::Vec<IndexTag>;
inline constexpr IndexTag kIndexTag;

HWY_INLINE IndexVec splat_index(int64_t index) {
  return hn::Set(kIndexTag, static_cast<int32_t>(index));
}

void blend_lines(Source x, const LineTaps& taps, Target y, int64_t rows, int64_t columns);
void blend_byte_lines(Rows<const uint8_t> x, const LineTaps& taps, Target y, int64_t rows,
                      int64_t columns);
void blend_lanes(Source x, const int32_t* lines, const LaneTaps& taps, Target y, int64_t rows,
                 int64_t columns);
void sample_grid(const GridArgs& args);
void find_largest(const LargestArgs& args);
bool overlaps_any(const float* box, Source others, int64_t count, float threshold);
extern const FlowLoops kFlowLoops;

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
