#include "dnn/cpu/micro/sampling/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

void find_largest(const LargestArgs& args) {
  const WindowAxis& width = args.width;
  const IndexVec steps = hn::Mul(hn::Iota(kIndexTag, 0), splat_index(width.stride));
  const IndexVec none = splat_index(-1);
  for (int64_t first = 0; first < width.output; first += kLanes) {
    Vec best = zero();
    IndexVec place = none;
    for (int64_t i = 0; i < args.line_count; ++i) {
      for (int64_t tap = 0; tap < width.kernel; ++tap) {
        const int64_t start = first * width.stride + tap * width.dilation - width.pad_begin;
        const IndexVec column = steps + splat_index(start);
        const auto is_inside = hn::And(column > none, column < splat_index(width.input));
        const IndexVec index = hn::IfThenElseZero(is_inside, column) + splat_index(args.lines[i]);
        const bool is_run = width.stride == 1 && start >= 0 && start + kLanes <= width.input;
        const Vec value = is_run ? hn::LoadU(kTag, args.plane + args.lines[i] + start)
                                 : hn::GatherIndex(kTag, args.plane, index);
        const auto loses = hn::RebindMask(kIndexTag, hn::Or(value <= best, hn::IsNaN(best)));
        const auto wins = hn::AndNot(hn::And(loses, place > none), is_inside);
        best = hn::IfThenElse(hn::RebindMask(kTag, wins), value, best);
        place = hn::IfThenElse(wins, index, place);
      }
    }
    HWY_ALIGN int32_t places[kLanes];
    hn::Store(hn::Max(place, splat_index(0)), kIndexTag, places);
    const int64_t count = least(kLanes, width.output - first);
    for (int64_t i = 0; i < count; ++i) args.y[first + i] = args.first_index + places[i];
  }
}

bool overlaps_any(const float* box, Source others, int64_t count, float threshold) {
  for (int64_t first = 0; first < count; first += kLanes) {
    const Partial lanes(least(kLanes, count - first));
    const auto other = [&](int field) WRENLITE_INLINE_LAMBDA {
      return lanes.load(others.data + field * others.pitch + first);
    };
    const auto shared = [&](int axis) WRENLITE_INLINE_LAMBDA {
      const Vec high = at_most(splat(box[2 + axis]), other(2 + axis));
      return at_least(high - at_least(splat(box[axis]), other(axis)), zero());
    };
    const Vec intersection = shared(0) * shared(1);
    const Vec united = splat(box[4]) + other(4) - intersection;
    const Vec iou = hn::IfThenZeroElse(intersection == zero(), intersection / united);
    if (!hn::AllFalse(kTag, lanes.keep(iou, splat(-kInfinity)) > splat(threshold))) return true;
  }
  return false;
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
