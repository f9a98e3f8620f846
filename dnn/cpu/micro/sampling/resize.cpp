#include "dnn/cpu/micro/sampling/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

template <class Lanes>
HWY_INLINE Vec load_floats(const float* from, const Lanes& lanes, int64_t /*count*/) {
  return lanes.load(from);
}

HWY_INLINE Vec load_floats(const uint8_t* from, Whole, int64_t /*count*/) {
  const auto bytes = hn::LoadU(hn::Rebind<uint8_t, Tag>(), from);
  return hn::ConvertTo(kTag, hn::PromoteTo(kIndexTag, bytes));
}

HWY_INLINE Vec load_floats(const uint8_t* from, const Partial&, int64_t count) {
  uint8_t bytes[kLanes] = {};
  std::memcpy(bytes, from, count);
  return load_floats(bytes, Whole(), kLanes);
}

template <class T>
HWY_INLINE void blend_two_lines(const T* a, const T* b, const float* weights, float* y,
                                int64_t columns) {
  const Vec a_weight = splat(weights[0]);
  const Vec b_weight = splat(weights[1]);
  for_each_vector(columns, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
    const Vec first = a_weight * load_floats(a + c, lanes, columns - c);
    lanes.store(hn::MulAdd(b_weight, load_floats(b + c, lanes, columns - c), first), y + c);
  });
}

template <int Vectors, class T, class Lanes>
HWY_INLINE void blend_vectors(const T* x, int64_t pitch, const LineTaps& taps, float* y,
                              const Lanes& lanes, int64_t count) {
  Vec sums[Vectors];
  unrolled<Vectors>([&](auto v) WRENLITE_INLINE_LAMBDA { sums[v] = zero(); });
  for (int64_t t = 0; t < taps.count; ++t) {
    const T* line = x + taps.indices[t] * pitch;
    const Vec weight = splat(taps.weights[t]);
    unrolled<Vectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
      sums[v] = hn::MulAdd(weight, load_floats(line + v * kLanes, lanes, count), sums[v]);
    });
  }
  unrolled<Vectors>([&](auto v) WRENLITE_INLINE_LAMBDA { lanes.store(sums[v], y + v * kLanes); });
}

template <class T>
HWY_INLINE void blend_any_lines(Rows<const T> x, LineTaps taps, Target y, int64_t rows,
                                int64_t columns) {
  constexpr int kTogether = 4;
  for (int64_t r = 0; r < rows; ++r, taps.indices += taps.count, taps.weights += taps.count) {
    float* line = y.data + r * y.pitch;
    if (taps.count == 2) {
      blend_two_lines(x.data + taps.indices[0] * x.pitch, x.data + taps.indices[1] * x.pitch,
                      taps.weights, line, columns);
      continue;
    }
    int64_t done = 0;
    for (; done + kTogether * kLanes <= columns; done += kTogether * kLanes)
      blend_vectors<kTogether>(x.data + done, x.pitch, taps, line + done, Whole(), kLanes);
    for_each_vector(columns - done, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
      c += done;
      blend_vectors<1>(x.data + c, x.pitch, taps, line + c, lanes, columns - c);
    });
  }
}

/// A few loads and permutations are several times as fast as a gather.
HWY_INLINE Vec pick_lanes(const float* line, const LaneTaps& taps, int64_t entry) {
  const LaneTaps::Window window = taps.windows[entry];
  const IndexVec indices = hn::Load(kIndexTag, taps.indices + entry * kLanes);
  if (HWY_UNLIKELY(window.vectors == 0)) return hn::GatherIndex(kTag, line, indices);
  const auto order = hn::IndicesFromVec(kTag, hn::And(indices, splat_index(kLanes - 1)));
  line += window.start;
  Vec picked = hn::TableLookupLanes(hn::LoadU(kTag, line), order);
  IndexVec passed = splat_index(kLanes - 1);
  for (int64_t v = 1; v < window.vectors; ++v, passed += splat_index(kLanes)) {
    const Vec later = hn::TableLookupLanes(hn::LoadU(kTag, line + v * kLanes), order);
    picked = hn::IfThenElse(hn::RebindMask(kTag, indices > passed), later, picked);
  }
  return picked;
}

}  // namespace

void blend_lines(Source x, const LineTaps& taps, Target y, int64_t rows, int64_t columns) {
  blend_any_lines(x, taps, y, rows, columns);
}

void blend_byte_lines(Rows<const uint8_t> x, const LineTaps& taps, Target y, int64_t rows,
                      int64_t columns) {
  blend_any_lines(x, taps, y, rows, columns);
}

void blend_lanes(Source x, const int32_t* lines, const LaneTaps& shared_taps, Target y,
                 int64_t rows, int64_t columns) {
  const LaneTaps taps = shared_taps;  // which no store can then be taken to change
  HWY_ALIGN float padded[LaneTaps::kMaxWindowVectors * kLanes];
  for (int64_t r = 0; r < rows; ++r) {
    const float* line = x.data + (lines != nullptr ? lines[r] : r) * x.pitch;
    if (taps.short_length > 0) {
      for_each_vector(taps.short_length, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
        hn::Store(lanes.load(line + c), kTag, padded + c);
      });
      line = padded;
    }
    float* results = y.data + r * y.pitch;
    int64_t entry = 0;
    if (taps.weights == nullptr) {
      for_each_vector(columns, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
        lanes.store(pick_lanes(line, taps, entry++), results + c);
      });
      continue;
    }
    for_each_vector(columns, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
      Vec sum = zero();
      for (const int64_t end = entry + taps.count; entry < end; ++entry) {
        const Vec weights = hn::Load(kTag, taps.weights + entry * kLanes);
        sum = hn::MulAdd(weights, pick_lanes(line, taps, entry), sum);
      }
      lanes.store(sum, results + c);
    });
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
