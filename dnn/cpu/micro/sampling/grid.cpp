// The taps of a vector of points are found together. One channel is then gathered, and several are
// blended a point at a time.

#include "dnn/cpu/micro/sampling/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

constexpr int kMaxGridAxes = 3;
constexpr int kMaxGridTaps = 4 * 4 * 4;

/// A tap outside the image has no weight, and is given a place inside.
struct GridTaps {
  HWY_ALIGN int32_t offsets[kMaxGridTaps][kLanes];
  HWY_ALIGN float weights[kMaxGridTaps][kLanes];
  int64_t count;
};

/// Rounds as the reference does, with or without a fused multiply-add, so ties go the same way.
HWY_INLINE Vec to_pixels(const GridSampling& sampling, Vec position, float extent) {
  using enum GridSampling::Coordinates;
  if (sampling.coordinates == pixels) return position;
  position += splat(1);
  if (sampling.coordinates == edges)
    return hn::MulAdd(position * splat(extent), splat(0.5F), splat(-0.5F));
  // The bound changes nothing, but keeps the product from being fused with what follows.
  return at_most(position * splat((extent - 1) / 2), splat(kInfinity));
}

HWY_INLINE Vec moved_inside(const GridSampling& sampling, Vec position, float extent) {
  using Border = GridSampling::Border;
  if (sampling.border == Border::zeros) return position;
  const float margin = sampling.coordinates == GridSampling::Coordinates::edges ? 0.5F : 0;
  const float span = extent - 1 + 2 * margin;
  const Vec last = splat(extent - 1);
  if (sampling.border == Border::reflect && span > 0) {
    const Vec distance = hn::Abs(position + splat(margin));
    const Vec period = splat(2 * span);
    const Vec phase = hn::NegMulAdd(hn::Floor(distance / period), period, distance);
    const Vec reflected = splat(span) - hn::Abs(phase - splat(span)) - splat(margin);
    position = hn::IfThenElse(hn::Or(position<zero(), position> last), reflected, position);
  }
  return clamp(position, zero(), last);
}

/// See filter_weight(). The outer piece is in factors, so that its roots are exact.
HWY_INLINE Vec cubic_weight(Vec d) {
  constexpr float kA = kGridCubicCoefficient;
  const Vec near = hn::MulAdd(hn::MulAdd(splat(kA + 2), d, splat(-kA - 3)) * d, d, splat(1));
  const Vec far = splat(kA) * (d - splat(1)) * (d - splat(2)) * (d - splat(2));
  return hn::IfThenElse(d <= splat(1), near, hn::IfThenElseZero(d < splat(2), far));
}

/// Combines the taps so far with each of those along one more axis.
HWY_INLINE void add_axis(const GridSampling& sampling, Vec position, float extent, int64_t stride,
                         GridTaps& taps) {
  const bool is_cubic = sampling.interpolation == Interpolation::cubic;
  const bool is_nearest = sampling.interpolation == Interpolation::nearest;
  position = to_pixels(sampling, position, extent);
  if (!is_cubic) position = moved_inside(sampling, position, extent);
  if (is_nearest) position = hn::Round(position);
  const int count = is_cubic ? 4 : is_nearest ? 1 : 2;
  const Vec first = hn::Floor(position) - splat(is_cubic ? 1 : 0);
  for (int t = count - 1; t >= 0; --t) {
    Vec pixel = first + splat(static_cast<float>(t));
    const Vec distance = hn::Abs(pixel - position);
    Vec weight = is_cubic ? cubic_weight(distance) : splat(1) - distance;
    if (is_cubic) pixel = moved_inside(sampling, pixel, extent);
    const auto is_inside = hn::And(pixel >= zero(), pixel < splat(extent));
    weight = hn::IfThenElseZero(is_inside, weight);
    const IndexVec offset = hn::Mul(hn::ConvertTo(kIndexTag, hn::IfThenElseZero(is_inside, pixel)),
                                    splat_index(stride));
    for (int64_t k = 0; k < taps.count; ++k) {
      const int64_t to = t * taps.count + k;
      hn::Store(hn::Load(kIndexTag, taps.offsets[k]) + offset, kIndexTag, taps.offsets[to]);
      hn::Store(hn::Load(kTag, taps.weights[k]) * weight, kTag, taps.weights[to]);
    }
  }
  taps.count *= count;
}

HWY_INLINE void find_grid_taps(const GridArgs& args, const float* points, int64_t count,
                               GridTaps& taps) {
  float padded[kMaxGridAxes * kLanes];
  if (count < kLanes) {
    std::memset(padded, 0, sizeof padded);
    std::memcpy(padded, points, count * args.axes * sizeof(float));
    points = padded;
  }
  Vec positions[kMaxGridAxes];
  if (args.axes == 1) positions[0] = hn::LoadU(kTag, points);
  if (args.axes == 2) hn::LoadInterleaved2(kTag, points, positions[0], positions[1]);
  if (args.axes == 3) hn::LoadInterleaved3(kTag, points, positions[0], positions[1], positions[2]);
  hn::Store(splat_index(0), kIndexTag, taps.offsets[0]);
  hn::Store(splat(1), kTag, taps.weights[0]);
  taps.count = 1;
  for (int64_t axis = 0, stride = args.channels; axis < args.axes; stride *= args.extents[axis++])
    add_axis(args.sampling, positions[axis], static_cast<float>(args.extents[axis]), stride, taps);
}

/// A tap without weight must not bring in an infinity or a NaN.
HWY_INLINE Vec add_tap(Vec sum, Vec weight, Vec value) {
  return hn::MulAdd(weight, hn::IfThenElseZero(weight != zero(), value), sum);
}

/// `Count` is the number of taps, or 0 for any.
template <int Count>
HWY_INLINE void blend_points(const float* image, int64_t channels, const GridTaps& taps,
                             int64_t points, float* y) {
  for_each_vector(channels, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
    for (int64_t i = 0; i < points; ++i) {
      Vec sum = zero();
      const auto add = [&](int64_t t) WRENLITE_INLINE_LAMBDA {
        sum = add_tap(sum, splat(taps.weights[t][i]), lanes.load(image + c + taps.offsets[t][i]));
      };
      if constexpr (Count > 0) {
        unrolled<Count>(add);
      } else {
        for (int64_t t = 0; t < taps.count; ++t) add(t);
      }
      lanes.store(sum, y + i * channels + c);
    }
  });
}

}  // namespace

void sample_grid(const GridArgs& args) {
  GridTaps taps;
  for (int64_t first = 0; first < args.count; first += kLanes) {
    const int64_t points = least(kLanes, args.count - first);
    find_grid_taps(args, args.points + first * args.axes, points, taps);
    float* y = args.y + first * args.channels;
    if (args.channels == 1) {
      Vec sum = zero();
      for (int64_t t = 0; t < taps.count; ++t) {
        const Vec values = hn::GatherIndex(kTag, args.image, hn::Load(kIndexTag, taps.offsets[t]));
        sum = add_tap(sum, hn::Load(kTag, taps.weights[t]), values);
      }
      points == kLanes ? Whole().store(sum, y) : Partial(points).store(sum, y);
    } else if (taps.count == 4) {
      blend_points<4>(args.image, args.channels, taps, points, y);
    } else {
      blend_points<0>(args.image, args.channels, taps, points, y);
    }
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
