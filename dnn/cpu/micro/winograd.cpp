// The input and output transforms of Winograd's F(2x2, 3x3) and F(4x4, 3x3), across channels.

#include "dnn/cpu/micro/loops.h"
#include "dnn/cpu/winograd_points.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

constexpr float kNear2 = kNear * kNear;
constexpr float kFar2 = kFar * kFar;

/// sum + factor * x
HWY_INLINE Vec plus(Vec sum, float factor, Vec x) { return hn::MulAdd(splat(factor), x, sum); }
HWY_INLINE Vec minus(Vec sum, float factor, Vec x) { return hn::NegMulAdd(splat(factor), x, sum); }

HWY_INLINE void to_points(const Vec (&d)[4], Vec (&p)[4]) {
  p[0] = d[2] - d[0];
  p[1] = d[2] + d[1];
  p[2] = d[2] - d[1];
  p[3] = d[3] - d[1];
}

HWY_INLINE void to_points(const Vec (&d)[6], Vec (&p)[6]) {
  const Vec near_even = minus(d[4], kFar2, d[2]);
  const Vec near_odd = minus(d[3], kFar2, d[1]);
  const Vec far_even = minus(d[4], kNear2, d[2]);
  const Vec far_odd = minus(d[3], kNear2, d[1]);
  p[0] = plus(minus(d[4], kNear2 + kFar2, d[2]), kNear2 * kFar2, d[0]);
  p[1] = plus(near_even, kNear, near_odd);
  p[2] = minus(near_even, kNear, near_odd);
  p[3] = plus(far_even, kFar, far_odd);
  p[4] = minus(far_even, kFar, far_odd);
  p[5] = plus(minus(d[5], kNear2 + kFar2, d[3]), kNear2 * kFar2, d[1]);
}

HWY_INLINE void from_points(const Vec (&p)[4], Vec (&y)[2]) {
  y[0] = p[0] + p[1] + p[2];
  y[1] = p[1] - p[2] + p[3];
}

HWY_INLINE void from_points(const Vec (&p)[6], Vec (&y)[4]) {
  const Vec near_even = p[1] + p[2];
  const Vec near_odd = p[1] - p[2];
  const Vec far_even = p[3] + p[4];
  const Vec far_odd = p[3] - p[4];
  y[0] = p[0] + near_even + far_even;
  y[1] = plus(near_odd * splat(kNear), kFar, far_odd);
  y[2] = plus(near_even * splat(kNear2), kFar2, far_even);
  y[3] = plus(plus(p[5], kNear2 * kNear, near_odd), kFar2 * kFar, far_odd);
}

/// Where the middle row or column `index` of a tile lies in its part inside the image.
HWY_INLINE int64_t nearest_inside(int64_t index, IndexRange inside) {
  return least(greatest(index, inside.begin), inside.end - 1) - inside.begin;
}

template <int Side, bool IsClipped>
HWY_NOINLINE WinogradEnergy transform_input(const WinogradArgs args, const Source x,
                                            const float* importance, const Target points) {
  const float* middle[4];
  Vec middle_energy[4];
  WRENLITE_UNROLL for (int m = 0; m < 4; ++m) {
    const int64_t row = nearest_inside(Side / 2 - m / 2, args.rows);
    const int64_t column = nearest_inside(Side / 2 - m % 2, args.columns);
    middle[m] = x.data + (row * args.width + column) * x.pitch;
    middle_energy[m] = zero();
  }
  Vec energy = zero();
  for_each_vector(args.channels, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
    const Vec weight = hn::Load(kTag, importance + c);
    Vec across[Side][Side];
    WRENLITE_UNROLL for (int i = 0; i < Side; ++i) {
      Vec line[Side];
      int64_t at = ((i - args.rows.begin) * args.width - args.columns.begin) * x.pitch + c;
      const bool has_row = i >= args.rows.begin && i < args.rows.end;
      WRENLITE_UNROLL for (int j = 0; j < Side; ++j, at += x.pitch) {
        const bool is_inside =
            !IsClipped || (has_row && j >= args.columns.begin && j < args.columns.end);
        line[j] = is_inside ? lanes.load(x.data + at) : zero();
      }
      Vec squares = line[0] * line[0];
      WRENLITE_UNROLL for (int j = 1; j < Side; ++j) squares =
          hn::MulAdd(line[j], line[j], squares);
      energy = hn::MulAdd(squares, weight, energy);
      to_points(line, across[i]);
    }
    WRENLITE_UNROLL for (int m = 0; m < 4; ++m) {
      const Vec pixel = lanes.load(middle[m] + c);
      middle_energy[m] = hn::MulAdd(pixel * pixel, weight, middle_energy[m]);
    }
    WRENLITE_UNROLL for (int j = 0; j < Side; ++j) {
      Vec column[Side];
      Vec result[Side];
      WRENLITE_UNROLL for (int i = 0; i < Side; ++i) column[i] = across[i][j];
      to_points(column, result);
      WRENLITE_UNROLL for (int i = 0; i < Side; ++i)
          hn::Store(result[i], kTag, points.data + (j * Side + i) * points.pitch + c);
    }
  });
  WinogradEnergy result{sum_of_lanes(energy), kInfinity};
  WRENLITE_UNROLL for (const Vec& lanes : middle_energy) {
    const float sum = sum_of_lanes(lanes);
    if (sum < result.least_middle_pixel) result.least_middle_pixel = sum;
  }
  return result;
}

template <int Tile>
HWY_NOINLINE void transform_output(const WinogradArgs args, const Source points,
                                   const Epilogue& epilogue, const Target y) {
  constexpr int kSide = Tile + 2;
  const SplitActivation activation(epilogue.activation);
  const Source addend = epilogue.addend;
  for_each_vector(args.channels, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
    Vec down[kSide][Tile];
    WRENLITE_UNROLL for (int j = 0; j < kSide; ++j) {
      Vec column[kSide];
      WRENLITE_UNROLL for (int i = 0; i < kSide; ++i) column[i] =
          hn::Load(kTag, points.data + (j * kSide + i) * points.pitch + c);
      from_points(column, down[j]);
    }
    const Vec bias = epilogue.bias ? lanes.load(epilogue.bias + c) : zero();
    WRENLITE_UNROLL for (int i = 0; i < Tile; ++i) {
      if (i >= args.rows.end) break;
      Vec line[kSide];
      Vec result[Tile];
      WRENLITE_UNROLL for (int j = 0; j < kSide; ++j) line[j] = down[j][i];
      from_points(line, result);
      WRENLITE_UNROLL for (int j = 0; j < Tile; ++j) {
        if (j >= args.columns.end) break;
        const int64_t pixel = i * args.width + j;
        Vec sum = result[j] + bias;
        if (addend.data != nullptr) sum += lanes.load(addend.data + pixel * addend.pitch + c);
        lanes.store(clamp(sum, splat(activation.low), splat(activation.high)),
                    y.data + pixel * y.pitch + c);
      }
    }
  });
  for (int64_t i = 0; i < args.rows.end; ++i) {
    activation.finish({y.data + i * args.width * y.pitch, y.pitch}, args.columns.end,
                      args.channels);
  }
}

}  // namespace

WinogradEnergy winograd_input(const WinogradArgs& args, Source x, const float* importance,
                              Target points) {
  const bool is_whole =
      args.rows.end - args.rows.begin == 6 && args.columns.end - args.columns.begin == 6;
  if (args.tile == 2) return transform_input<4, true>(args, x, importance, points);
  return is_whole ? transform_input<6, false>(args, x, importance, points)
                  : transform_input<6, true>(args, x, importance, points);
}

void winograd_output(const WinogradArgs& args, Source points, const Epilogue& epilogue, Target y) {
  args.tile == 2 ? transform_output<2>(args, points, epilogue, y)
                 : transform_output<4>(args, points, epilogue, y);
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
