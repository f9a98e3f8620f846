// Matrix products of any type, on operands as they lie in memory.

#include "dnn/cpu/micro/products/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

// Two multiply-add units with a latency of four cycles need this many independent sums.
constexpr int kSumsInFlight = 8;
constexpr int kShortTile = 4;

template <class V>
HWY_INLINE V add_product(V a, V b, V sum) {
  if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
    return hn::MulAdd(a, b, sum);
  } else {
    return hn::Add(hn::Mul(a, b), sum);
  }
}

template <class T, class Void>
HWY_INLINE T* row_of(const Matrices<Void>& matrices, int64_t matrix, int64_t row) {
  return static_cast<T*>(matrices.data) + matrix * matrices.step + row * matrices.pitch;
}

/// A row of tiles in each matrix. A tile has whole vectors, or a single one that may be partial.
/// Rows past the last repeat it, and are not stored. The depth is dealt out to `Ways` sums.
template <class T, int Rows, int Vectors, int Ways = 1>
HWY_NOINLINE void direct_tile_row(const DirectProduct& product, int64_t row, IndexRange columns) {
  using Lanes = FirstLanes<T>;
  using Vector = typename Lanes::Vector;
  constexpr size_t kPanel = kPanelVectors * Lanes::kAll;
  // A copy, which the stores cannot alias.
  const DirectProduct p = product;
  const int64_t panel_step = p.panel_step != 0 ? p.panel_step : kPanel;
  const int64_t rows = least(Rows, p.rows - row);
  const auto tile = [&](int64_t matrix, const T* const* lines,
                        size_t column) WRENLITE_INLINE_LAMBDA {
    const Lanes lanes(Vectors > 1 ? Lanes::kAll : columns.end - column);
    const auto load = [&](const T* from, int v) WRENLITE_INLINE_LAMBDA {
      return Vectors > 1 ? hn::LoadU(Lanes::kOf, from + v * Lanes::kAll) : lanes.load(from);
    };
    Vector sums[Ways][Rows][Vectors];
    unrolled<Ways * Rows * Vectors>([&](auto s) WRENLITE_INLINE_LAMBDA {
      sums[s.value / Vectors / Rows][s.value / Vectors % Rows][s.value % Vectors] =
          hn::Zero(Lanes::kOf);
    });
    const T* b = row_of<const T>(p.b, matrix, 0) + column / kPanel * panel_step + column % kPanel;
    int64_t k = 0;
    const auto step = [&](auto way) WRENLITE_INLINE_LAMBDA {
      Vector weights[Vectors];
      unrolled<Vectors>([&](auto v) WRENLITE_INLINE_LAMBDA { weights[v.value] = load(b, v); });
      unrolled<Rows>([&](auto r) WRENLITE_INLINE_LAMBDA {
        const Vector x = hn::Set(Lanes::kOf, lines[r.value][k]);
        unrolled<Vectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
          Vector& sum = sums[way.value][r.value][v.value];
          sum = add_product(x, weights[v.value], sum);
        });
      });
      b += p.b.pitch;
      ++k;
    };
    if constexpr (Ways > 1) {
      while (k + Ways <= p.depth) unrolled<Ways>(step);
      while (k < p.depth) unrolled<1>(step);
    } else {
      do {
        unrolled<1>(step);
      } while (k < p.depth);
    }

    const T* addend = static_cast<const T*>(p.addend.data);
    if (addend != nullptr) addend = row_of<const T>(p.addend, matrix, row) + column;
    T* y = row_of<T>(p.y, matrix, row) + column;
    unrolled<Rows>([&](auto r) WRENLITE_INLINE_LAMBDA {
      if (r.value >= rows) return;
      Vector(&own)[Vectors] = sums[0][r.value];
      unrolled<(Ways - 1) * Vectors>([&](auto s) WRENLITE_INLINE_LAMBDA {
        own[s.value % Vectors] += sums[1 + s.value / Vectors][r.value][s.value % Vectors];
      });
      if (addend != nullptr) {
        unrolled<Vectors>([&](auto v) WRENLITE_INLINE_LAMBDA { own[v.value] += load(addend, v); });
        addend += p.addend.pitch;
      }
      if constexpr (Vectors == 1) {
        lanes.store(own[0], y);
      } else {
        unrolled<Vectors>([&](auto v) WRENLITE_INLINE_LAMBDA {
          hn::StoreU(own[v.value], Lanes::kOf, y + v.value * Lanes::kAll);
        });
      }
      y += p.y.pitch;
    });
  };
  for (int64_t matrix = 0; matrix < p.count; ++matrix) {
    const T* lines[Rows];
    lines[0] = row_of<const T>(p.a, matrix, row);
    unrolled<Rows - 1>([&](auto r) WRENLITE_INLINE_LAMBDA {
      lines[r.value + 1] = lines[r.value] + (r.value + 1 < rows ? p.a.pitch : 0);
    });
    int64_t column = columns.begin;
    do {
      tile(matrix, lines, column);
    } while ((column += Vectors * Lanes::kAll) < columns.end);
  }
}

/// Dot products of `Rows` rows with one other, each in `Ways` sums.
template <class T, int Rows, int Ways>
HWY_INLINE void dot_rows(const T* first, int64_t pitch, const T* other, int64_t depth,
                         T (&dots)[Rows]) {
  using Lanes = FirstLanes<T>;
  typename Lanes::Vector sums[Rows][Ways];
  unrolled<Rows * Ways>([&](auto s) WRENLITE_INLINE_LAMBDA {
    sums[s.value / Ways][s.value % Ways] = hn::Zero(Lanes::kOf);
  });
  const auto step = [&](int64_t k, int way, const auto& load) WRENLITE_INLINE_LAMBDA {
    const auto x = load(other + k);
    unrolled<Rows>([&](auto r) WRENLITE_INLINE_LAMBDA {
      sums[r.value][way] = add_product(x, load(first + r.value * pitch + k), sums[r.value][way]);
    });
  };
  int64_t done = 0;
  for (; done + Ways * Lanes::kAll <= depth; done += Ways * Lanes::kAll) {
    unrolled<Ways>([&](auto way) WRENLITE_INLINE_LAMBDA {
      step(done + way * Lanes::kAll, way,
           [](const T* from) WRENLITE_INLINE_LAMBDA { return hn::LoadU(Lanes::kOf, from); });
    });
  }
  for (; done < depth; done += Lanes::kAll) {
    step(done, 0, [lanes = Lanes(depth - done)](const T* from) WRENLITE_INLINE_LAMBDA {
      return lanes.load(from);
    });
  }
  unrolled<Rows>([&](auto r) WRENLITE_INLINE_LAMBDA {
    auto sum = sums[r.value][0];
    unrolled<Ways - 1>([&](auto way) WRENLITE_INLINE_LAMBDA { sum += sums[r.value][way + 1]; });
    dots[r.value] = hn::GetLane(hn::SumOfLanes(Lanes::kOf, sum));
  });
}

}  // namespace

template <class T>
void direct_tiles(const DirectProduct& p) {
  // Each shape of tile costs a kilobyte or two, so the rarer types get fewer.
  constexpr bool kIsFloat32 = hwy::IsSame<T, float>();
  int64_t wide = 0;
  if constexpr (hwy::IsFloat<T>()) {
    constexpr int kTall = kAccumulators / kPanelVectors;
    constexpr int kShort = kIsFloat32 ? kShortTile : kTall;
    wide = p.columns - p.columns % (kPanelVectors * FirstLanes<T>::kAll);
    for (int64_t row = 0; wide > 0 && row < p.rows;) {
      const int64_t left = p.rows - row;
      if constexpr (kIsFloat32) {
        if (left == 2) {
          direct_tile_row<T, 2, kPanelVectors, kSumsInFlight / kPanelVectors / 2>(p, row,
                                                                                  {0, wide});
          break;
        }
      }
      const bool is_short = left <= kShort || (left > kTall && left <= int64_t{2} * kShort);
      (left == 1  ? direct_tile_row<T, 1, kPanelVectors, kSumsInFlight / kPanelVectors>
       : is_short ? direct_tile_row<T, kShort, kPanelVectors>
                  : direct_tile_row<T, kTall, kPanelVectors>)(p, row, {0, wide});
      row += is_short ? kShort : kTall;
    }
  }
  // Short vectors leave few columns over.
  constexpr int kTall = hwy::IsFloat<T>() && FirstLanes<T>::kAll >= 8 ? kSumsInFlight : kShortTile;
  if (wide == p.columns) return;
  int64_t row = 0;
  if (p.count == 1 && p.rows >= int64_t{2} * kTall) {
    // One call for all whole tiles, as if each were a matrix: a shallow tile is shorter than a
    // call.
    DirectProduct tiles = p;
    tiles.count = p.rows / kTall;
    tiles.a.step = kTall * p.a.pitch;
    tiles.b.step = 0;
    tiles.addend.step = kTall * p.addend.pitch;
    tiles.y.step = kTall * p.y.pitch;
    direct_tile_row<T, kTall, 1>(tiles, 0, {wide, p.columns});
    row = tiles.count * kTall;
  }
  for (; row < p.rows; row += kTall) {
    const int64_t left = p.rows - row;
    (left == 1 ? direct_tile_row < T, 1, 1,
     kIsFloat32 ? kSumsInFlight / 2 : 1 >
 : left <= kShortTile ? direct_tile_row<T, kShortTile, 1>
                      : direct_tile_row<T, kTall, 1>)(p, row, {wide, p.columns});
  }
}

template <class T>
void direct_dots(const DirectProduct& p) {
  // The operand with more rows is read once, and the other stays in the cache.
  const bool is_tall = p.rows >= p.columns;
  const Matrices<const void> large = is_tall ? p.a : p.b;
  const Matrices<const void> small = is_tall ? p.b : p.a;
  const int64_t many = is_tall ? p.rows : p.columns;
  const int64_t few = is_tall ? p.columns : p.rows;
  for (int64_t matrix = 0; matrix < p.count; ++matrix) {
    const auto multiply = [&]<int Rows, int Ways>(int64_t first) WRENLITE_INLINE_LAMBDA {
      for (int64_t other = 0; other < few; ++other) {
        T dots[Rows];
        dot_rows<T, Rows, Ways>(row_of<const T>(large, matrix, first), large.pitch,
                                row_of<const T>(small, matrix, other), p.depth, dots);
        const int64_t row = is_tall ? first : other;
        const int64_t column = is_tall ? other : first;
        if (p.addend.data != nullptr) {
          const T* addend = row_of<const T>(p.addend, matrix, row) + column;
          unrolled<Rows>([&, step = is_tall ? p.addend.pitch : 1](auto r)
                             WRENLITE_INLINE_LAMBDA { dots[r.value] += addend[r.value * step]; });
        }
        T* y = row_of<T>(p.y, matrix, row) + column;
        unrolled<Rows>([&, step = is_tall ? p.y.pitch : 1](auto r)
                           WRENLITE_INLINE_LAMBDA { y[r.value * step] = dots[r.value]; });
      }
    };
    int64_t first = 0;
    if constexpr (hwy::IsSame<T, float>()) {
      for (; first + kShortTile <= many; first += kShortTile)
        multiply.template operator()<kShortTile, kSumsInFlight / kShortTile>(first);
    }
    for (; first < many; ++first)
      multiply.template operator()<1, hwy::IsFloat<T>() ? kSumsInFlight / 2 : 1>(first);
  }
}

template void direct_tiles<float>(const DirectProduct&);
template void direct_tiles<double>(const DirectProduct&);
template void direct_tiles<uint32_t>(const DirectProduct&);
template void direct_tiles<uint64_t>(const DirectProduct&);
template void direct_dots<float>(const DirectProduct&);
template void direct_dots<double>(const DirectProduct&);
template void direct_dots<uint32_t>(const DirectProduct&);
template void direct_dots<uint64_t>(const DirectProduct&);

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
