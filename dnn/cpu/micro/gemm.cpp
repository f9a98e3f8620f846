// The register tile behind matrix products, convolutions and Winograd.

#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

// Each row needs a general register for its address.
constexpr int kMaxRows = 8;

constexpr int max_rows(int vectors) {
  return kAccumulators / vectors < kMaxRows ? kAccumulators / vectors : kMaxRows;
}

/// Walks through the upcoming weights, a little at each step of each tile.
struct Prefetcher {
  const char* next;
  int64_t step;
};

/// Calls visit(v, lanes) for each vector of a tile's row. Only the last can be partial.
template <int Vectors, class Last, class Visit>
HWY_INLINE void for_each_column(const Last& last, const Visit& visit) {
  WRENLITE_UNROLL for (int v = 0; v < Vectors - 1; ++v) visit(v, Whole());
  visit(Vectors - 1, last);
}

/// `count` tiles of Rows x Vectors, one below the other, from row `first`.
template <int Rows, int Vectors, class Last>
HWY_NOINLINE void multiply_tiles(const GemmArgs& args, int64_t first, int64_t count,
                                 Prefetcher& prefetcher) {
  const Last last = [&] {
    if constexpr (std::is_same_v<Last, Whole>) {
      return Whole();
    } else {
      return Partial(args.columns - (Vectors - 1) * kLanes);
    }
  }();
  const SplitActivation activation(args.epilogue.activation);
  const GemmRows& a = args.a;
  const Source addend = args.epilogue.addend;
  const Target y = args.y;

  for (int64_t row = first; row < first + count * Rows; row += Rows) {
    Vec sums[Rows][Vectors];
    for_each_column<Vectors>(last, [&](int v, auto lanes) WRENLITE_INLINE_LAMBDA {
      const Vec bias = args.epilogue.bias ? lanes.load(args.epilogue.bias + v * kLanes) : zero();
      WRENLITE_UNROLL for (int r = 0; r < Rows; ++r) sums[r][v] = bias;
    });

    const float* panel = args.panel;
    const char* upcoming = prefetcher.next;
    const int64_t prefetch_step = prefetcher.step;
    int64_t segment = 0;
    do {
      const float* lines[Rows];
      WRENLITE_UNROLL for (int r = 0; r < Rows; ++r) {
        lines[r] = a.table ? a.table[segment * a.table_pitch + row + r] + a.table_offset
                           : a.matrix.data + (row + r) * a.matrix.pitch;
      }
      const int64_t depth = a.depth;
      int64_t k = 0;
      do {
        Vec weights[Vectors];
        WRENLITE_UNROLL for (int v = 0; v < Vectors; ++v) weights[v] =
            hn::Load(kTag, panel + v * kLanes);
        WRENLITE_UNROLL for (int r = 0; r < Rows; ++r) {
          const Vec x = splat(lines[r][k]);
          WRENLITE_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] =
              hn::MulAdd(x, weights[v], sums[r][v]);
        }
        __builtin_prefetch(upcoming, 0, 2);
        upcoming += prefetch_step;
        panel += Vectors * kLanes;
      } while (++k < depth);
    } while (++segment < a.segments);
    prefetcher.next = upcoming;

    if (addend.data != nullptr) {
      WRENLITE_UNROLL for (int r = 0; r < Rows; ++r) {
        for_each_column<Vectors>(last, [&](int v, auto lanes) WRENLITE_INLINE_LAMBDA {
          sums[r][v] += lanes.load(addend.data + (row + r) * addend.pitch + v * kLanes);
        });
      }
    }
    const Vec low = splat(activation.low);
    const Vec high = splat(activation.high);
    WRENLITE_UNROLL for (int r = 0; r < Rows; ++r) {
      for_each_column<Vectors>(last, [&](int v, auto lanes) WRENLITE_INLINE_LAMBDA {
        lanes.store(clamp(sums[r][v], low, high), y.data + (row + r) * y.pitch + v * kLanes);
      });
    }
  }
}

template <int Vectors, int Rows = max_rows(Vectors)>
void multiply_rows(const GemmArgs& args, int64_t rows, int64_t first, int64_t count,
                   Prefetcher& prefetcher) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return multiply_rows<Vectors, Rows - 1>(args, rows, first, count, prefetcher);
  }
  // AVX-512 masks are free, so it needs no second copy for whole vectors.
  if constexpr (kLanes < 16) {
    if (args.columns == Vectors * kLanes)
      return multiply_tiles<Rows, Vectors, Whole>(args, first, count, prefetcher);
  }
  multiply_tiles<Rows, Vectors, Partial>(args, first, count, prefetcher);
}

template <int Vectors>
void multiply(const GemmArgs& args) {
  if constexpr (Vectors > 1) {
    if (args.columns <= (Vectors - 1) * kLanes) return multiply<Vectors - 1>(args);
  }
  // Tiles of nearly equal height: a last tile of one or two rows would wait on its loads.
  const int64_t tiles = (args.rows + max_rows(Vectors) - 1) / max_rows(Vectors);
  const int64_t height = (args.rows + tiles - 1) / tiles;
  const int64_t tall = args.rows - tiles * (height - 1);

  const int64_t steps = tiles * args.a.segments * args.a.depth;
  Prefetcher prefetcher{
      reinterpret_cast<const char*>(args.upcoming ? args.upcoming : args.panel),
      least((args.upcoming_count * int64_t{sizeof(float)} + steps - 1) / steps, kBufferAlignment)};
  multiply_rows<Vectors>(args, height, 0, tall, prefetcher);
  if (tall < tiles)
    multiply_rows<Vectors>(args, height - 1, tall * height, tiles - tall, prefetcher);
}

}  // namespace

void gemm(const GemmArgs& args) {
  multiply<kPanelVectors>(args);
  SplitActivation(args.epilogue.activation).finish(args.y, args.rows, args.columns);
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
