// The twins of dnn/reference/flow/loops.cpp.

#include "dnn/cpu/micro/sampling/loops.h"
#include "dnn/reference/flow/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

static_assert(kFlowRowGranule % (2 * kLanes) == 0);

HWY_INLINE Vec load(const float* from) { return hn::LoadU(kTag, from); }

HWY_INLINE Vec luma_of(const uint8_t* pixels) {
  const IndexVec words = hn::BitCast(kIndexTag, hn::LoadU(hn::Repartition<uint8_t, Tag>(), pixels));
  const IndexVec red = hn::And(words, splat_index(0xff));
  const IndexVec twice_green = hn::And(hn::ShiftRight<7>(words), splat_index(0x1fe));
  const IndexVec blue = hn::And(hn::ShiftRight<16>(words), splat_index(0xff));
  return hn::ConvertTo(kTag, red + twice_green + blue) * splat(0.25F);
}

void luma(const uint8_t* pixels, float* y, int64_t count) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) hn::StoreU(luma_of(pixels + 4 * i), kTag, y + i);
  if (i == count) return;
  uint8_t last[4 * kLanes] = {};
  std::memcpy(last, pixels + 4 * i, 4 * (count - i));
  hn::StoreU(luma_of(last), kTag, y + i);
}

void halve(const float* const* rows, float* y, int64_t count) {
  const Vec three = splat(3);
  const auto columns = [&, a = rows[0], b = rows[1], c = rows[2],
                        d = rows[3]](int64_t i) WRENLITE_INLINE_LAMBDA {
    return hn::MulAdd(three, load(b + i) + load(c + i), load(a + i) + load(d + i));
  };
  for (int64_t i = 0; i < count; i += kLanes) {
    const Vec left_low = columns(2 * i - 1);
    const Vec left_high = columns(2 * i - 1 + kLanes);
    const Vec right_low = columns(2 * i + 1);
    const Vec right_high = columns(2 * i + 1 + kLanes);
    const Vec outer =
        hn::ConcatEven(kTag, left_high, left_low) + hn::ConcatOdd(kTag, right_high, right_low);
    const Vec inner =
        hn::ConcatOdd(kTag, left_high, left_low) + hn::ConcatEven(kTag, right_high, right_low);
    hn::StoreU(hn::MulAdd(three, inner, outer) * splat(1.0F / 64), kTag, y + i);
  }
}

void enlarge(const float* near, const float* far, float* y, int64_t count) {
  const Vec three = splat(3);
  const auto columns = [&](int64_t i) WRENLITE_INLINE_LAMBDA {
    return hn::MulAdd(three, load(near + i), load(far + i)) * splat(1.0F / 8);
  };
  for (int64_t i = 0; 2 * i < count; i += kLanes) {
    const Vec own = columns(i);
    hn::StoreInterleaved2(hn::MulAdd(three, own, columns(i - 1)),
                          hn::MulAdd(three, own, columns(i + 1)), kTag, y + 2 * i);
  }
}

PatchSums compare(const PatchPair& p) {
  constexpr hn::CappedTag<float, kPatchSide> kRow;
  constexpr int kRowLanes = hn::MaxLanes(kRow);
  constexpr float kCentre = (kPatchSide - 1) / 2.0F;
  using Row = hn::Vec<decltype(kRow)>;
  const auto set = [&](float value) WRENLITE_INLINE_LAMBDA { return hn::Set(kRow, value); };
  const auto at = [&](const float* from) WRENLITE_INLINE_LAMBDA { return hn::LoadU(kRow, from); };
  const auto sample = [&](const float* from) WRENLITE_INLINE_LAMBDA {
    return hn::MulAdd(at(from + 1) - at(from), set(p.fraction.right), at(from));
  };
  Row sum_x = set(0), sum_y = sum_x, sum_d = sum_x;
  Row xx = sum_x, xy = sum_x, yy = sum_x, xd = sum_x, yd = sum_x, dd = sum_x;
  for (int column = 0; column < kPatchSide; column += kRowLanes) {
    const float* first = p.first + column;
    const float* second = p.second + column;
    const Row across = (hn::Iota(kRow, 0) + set(static_cast<float>(column) - kCentre)) * set(0.5F);
    const Row next_right = set(p.slopes.down.right / 2);
    const Row next_down = set(p.slopes.down.down / 2);
    Row right = hn::MulSub(across, set(p.slopes.across.right), next_right * set(kCentre));
    Row down = hn::MulSub(across, set(p.slopes.across.down), next_down * set(kCentre));
    Row above = at(first - p.pitch);
    Row middle = at(first);
    Row upper = sample(second);
    for (int row = 0; row < kPatchSide; ++row, right += next_right, down += next_down) {
      const Row x = at(first + 1) - at(first - 1);
      const Row below = at(first += p.pitch);
      const Row y = below - above;
      const Row lower = sample(second += p.pitch);
      Row d = hn::MulAdd(lower - upper, set(p.fraction.down), upper - middle);
      d = hn::MulAdd(x, right, hn::MulAdd(y, down, d));
      sum_x += x;
      sum_y += y;
      sum_d += d;
      xx = hn::MulAdd(x, x, xx);
      xy = hn::MulAdd(x, y, xy);
      yy = hn::MulAdd(y, y, yy);
      xd = hn::MulAdd(x, d, xd);
      yd = hn::MulAdd(y, d, yd);
      dd = hn::MulAdd(d, d, dd);
      above = middle;
      middle = below;
      upper = lower;
    }
  }
  // Four sums are folded at once, which takes a third of the shuffles.
  constexpr hn::FixedTag<float, 4> kFour;
  const auto four_lanes = [&](auto v) WRENLITE_INLINE_LAMBDA {
    if constexpr (sizeof v > 4 * sizeof(float)) {
      return hn::LowerHalf(kFour, v) + hn::UpperHalf(kFour, v);
    } else {
      return v;
    }
  };
  const auto fold = [&](auto low, auto high) WRENLITE_INLINE_LAMBDA {
    return hn::ConcatEven(kFour, high, low) + hn::ConcatOdd(kFour, high, low);
  };
  const auto totals = [&](Row a, Row b, Row c, Row d, float* to) WRENLITE_INLINE_LAMBDA {
    hn::StoreU(fold(fold(four_lanes(a), four_lanes(b)), fold(four_lanes(c), four_lanes(d))), kFour,
               to);
  };
  float s[8];
  totals(sum_x, sum_y, sum_d, xx, s);
  totals(xy, yy, xd, yd, s + 4);
  return {s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7], hn::GetLane(hn::SumOfLanes(kRow, dd))};
}

void weigh_links(const FlowRow& given, float smoothness, float edge) {
  const FlowRow row = given;
  const auto weight = [&](int64_t i, int64_t step, Shift slope) WRENLITE_INLINE_LAMBDA {
    const Vec right = load(row.right + i + step) - load(row.right + i) - splat(slope.right);
    const Vec down = load(row.down + i + step) - load(row.down + i) - splat(slope.down);
    return splat(smoothness * edge * edge) /
           hn::MulAdd(right, right, hn::MulAdd(down, down, splat(edge * edge)));
  };
  for (int64_t i = 0; i < row.count; i += kLanes) {
    hn::StoreU(weight(i, 1, row.slopes.across), kTag, row.link_across + i);
    hn::StoreU(weight(i, row.pitch, row.slopes.down), kTag, row.link_below + i);
  }
}

void relax(const FlowRow& given) {
  const FlowRow row = given;
  for (int64_t i = 0; i < row.count; i += kLanes) {
    const Vec left = load(row.link_across + i - 1);
    const Vec right = load(row.link_across + i);
    const Vec above = load(row.link_below + i - row.pitch);
    const Vec below = load(row.link_below + i);
    const Vec links = (left + right) + (above + below);
    const Vec inertia = hn::MulAdd(splat(kFlowInertia), links, splat(kLeastFlowInertia));
    const auto pull = [&](const float* f, const float* b, float across,
                          float down) WRENLITE_INLINE_LAMBDA {
      Vec sum = hn::MulAdd(inertia, load(f), load(b));
      sum = hn::MulAdd(left, load(f - 1), hn::MulAdd(right, load(f + 1), sum));
      sum = hn::MulAdd(above, load(f - row.pitch), hn::MulAdd(below, load(f + row.pitch), sum));
      return hn::MulAdd(left - right, splat(across), hn::MulAdd(above - below, splat(down), sum));
    };
    const FlowSlopes& slopes = row.slopes;
    const Vec x = pull(row.right + i, row.b_x + i, slopes.across.right, slopes.down.right);
    const Vec y = pull(row.down + i, row.b_y + i, slopes.across.down, slopes.down.down);
    const Vec xx = load(row.h_xx + i) + links + inertia;
    const Vec yy = load(row.h_yy + i) + links + inertia;
    const Vec xy = load(row.h_xy + i);
    const Vec inverse = splat(1) / hn::MulSub(xx, yy, xy * xy);
    hn::StoreU(hn::MulSub(yy, x, xy * y) * inverse, kTag, row.next_right + i);
    hn::StoreU(hn::MulSub(xx, y, xy * x) * inverse, kTag, row.next_down + i);
  }
}

void to_steps(const float* right, const float* down, float scale, int16_t* y, int64_t count) {
  constexpr hn::Rebind<int16_t, Tag> kShorts;
  const auto steps = [&](const float* pixels) WRENLITE_INLINE_LAMBDA {
    const Vec scaled = clamp(load(pixels) * splat(scale), splat(INT16_MIN), splat(INT16_MAX));
    return hn::DemoteTo(kShorts, hn::NearestInt(scaled));
  };
  for (int64_t i = 0; i < count; i += kLanes) {
    int16_t last[2 * kLanes];
    const bool is_whole = i + kLanes <= count;
    hn::StoreInterleaved2(steps(right + i), steps(down + i), kShorts, is_whole ? y + 2 * i : last);
    if (!is_whole) std::memcpy(y + 2 * i, last, 2 * (count - i) * sizeof(int16_t));
  }
}

}  // namespace

constinit const FlowLoops kFlowLoops = {luma,        halve, enlarge, compare,
                                        weigh_links, relax, to_steps};

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
