// Convolutions with too few output channels to fill a vector. One loop fills it with input channels
// instead, and the other with neighbouring pixels.

#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

template <class Tag>
HWY_INLINE void store_sum_of_quads(Tag tag, hn::Vec<Tag> v, float* to) {
  if constexpr (hn::MaxLanes(Tag()) > 4) {
    const hn::Half<Tag> half;
    store_sum_of_quads(half, hn::LowerHalf(half, v) + hn::UpperHalf(half, v), to);
  } else {
    hn::StoreU(v, tag, to);
  }
}

/// Those of four vectors, which share the shuffles.
HWY_INLINE void store_sums_of_lanes(const Vec* v, float* to) {
  const auto fold = [](Vec a, Vec b) WRENLITE_INLINE_LAMBDA {
    return hn::InterleaveLower(kTag, a, b) + hn::InterleaveUpper(kTag, a, b);
  };
  store_sum_of_quads(kTag, fold(fold(v[0], v[2]), fold(v[1], v[3])), to);
}

template <int Columns>
HWY_NOINLINE void multiply_narrowly(const GemmArgs& args) {
  constexpr int kRows = Columns == 1 || (Columns == 2 && kRegisters == 32) ? 8
                        : Columns < 4 || kRegisters == 32                  ? 4
                                                                           : 2;
  const GemmRows a = args.a;
  const Target y = args.y;
  const Source addend = args.epilogue.addend;
  float bias[Columns] = {};
  if (args.epilogue.bias != nullptr) std::memcpy(bias, args.epilogue.bias, sizeof bias);

  for (int64_t first = 0; first < args.rows; first += kRows) {
    const int64_t rows = least(kRows, args.rows - first);
    Vec sums[kRows * Columns];
    unrolled<kRows * Columns>([&](auto s) WRENLITE_INLINE_LAMBDA { sums[s.value] = zero(); });
    const float* panel = args.panel;
    for (int64_t segment = 0; segment < a.segments; ++segment) {
      // Rows beyond the end repeat the last.
      const float* lines[kRows];
      unrolled<kRows>([&](auto r) WRENLITE_INLINE_LAMBDA {
        const int64_t row = first + least(r.value, rows - 1);
        lines[r.value] = a.table != nullptr
                             ? a.table[segment * a.table_pitch + row] + a.table_offset
                             : a.matrix.data + row * a.matrix.pitch;
      });
      for_each_vector(a.depth, [&](int64_t k, auto lanes) WRENLITE_INLINE_LAMBDA {
        Vec weights[Columns];
        unrolled<Columns>([&](auto c) WRENLITE_INLINE_LAMBDA {
          weights[c.value] = load_once(panel + c.value * kLanes);
        });
        unrolled<kRows>([&](auto r) WRENLITE_INLINE_LAMBDA {
          const Vec x = in_register(lanes.load(lines[r.value] + k));
          unrolled<Columns>([&](auto c) WRENLITE_INLINE_LAMBDA {
            Vec& sum = sums[r.value * Columns + c.value];
            sum = hn::MulAdd(x, weights[c.value], sum);
          });
        });
        panel += Columns * kLanes;
      });
    }
    float totals[kRows * Columns];
    unrolled<kRows * Columns / 4>([&](auto q) WRENLITE_INLINE_LAMBDA {
      store_sums_of_lanes(sums + 4 * q.value, totals + 4 * q.value);
    });
    for (int64_t r = 0; r < rows; ++r) {
      WRENLITE_UNROLL for (int c = 0; c < Columns; ++c) {
        float total = totals[r * Columns + c] + bias[c];
        if (addend.data != nullptr) total += addend.data[(first + r) * addend.pitch + c];
        y.data[(first + r) * y.pitch + c] = total;
      }
    }
  }
}

template <int Filters>
HWY_NOINLINE void correlate(const PlanarArgs args) {
  constexpr int kVectors = kRegisters == 32 || Filters <= 2 ? 4 : 2;
  static_assert(kPlanarVectors % kVectors == 0);
  for (int64_t first = 0; first < args.pixels; first += kVectors * kLanes) {
    Vec sums[Filters][kVectors];
    unrolled<Filters * kVectors>([&](auto s) WRENLITE_INLINE_LAMBDA {
      sums[s.value / kVectors][s.value % kVectors] = zero();
    });
    for (int64_t term = 0; term < args.terms; ++term) {
      Vec xs[kVectors];
      unrolled<kVectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
        xs[v.value] = load_once(args.x + args.offsets[term] + first + v.value * kLanes);
      });
      unrolled<Filters>([&](auto f) WRENLITE_INLINE_LAMBDA {
        const Vec weight = splat(args.weights[f.value * args.terms + term]);
        unrolled<kVectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
          sums[f.value][v.value] = hn::MulAdd(xs[v.value], weight, sums[f.value][v.value]);
        });
      });
    }
    unrolled<Filters>([&](auto f) WRENLITE_INLINE_LAMBDA {
      const Vec bias = args.bias != nullptr ? splat(args.bias[f.value]) : zero();
      unrolled<kVectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
        hn::StoreU(sums[f.value][v.value] + bias, kTag,
                   args.y.data + f.value * args.y.pitch + first + v.value * kLanes);
      });
    });
  }
}

}  // namespace

void narrow_product(const GemmArgs& args) {
  static_assert(kNarrowColumns == 4);
  constexpr void (*kLoops[])(const GemmArgs&) = {multiply_narrowly<1>, multiply_narrowly<2>,
                                                 multiply_narrowly<3>, multiply_narrowly<4>};
  kLoops[args.columns - 1](args);
}

void correlate_planes(const PlanarArgs& args) {
  constexpr void (*kLoops[])(PlanarArgs) = {correlate<1>, correlate<2>, correlate<3>, correlate<4>};
  kLoops[args.filters - 1](args);
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
