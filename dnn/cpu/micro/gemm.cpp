// The register tile behind matrix products, convolutions and Winograd.

#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

// Each row needs a general register for its address.
constexpr int kMaxRows = 8;

constexpr int max_rows(int vectors) {
  return kAccumulators / vectors < kMaxRows ? kAccumulators / vectors : kMaxRows;
}

/// What the tiles of one call share.
struct Sweep {
  const GemmArgs& args;
  SplitActivation activation;
  /// Walks through the upcoming weights, a little at each step of each tile.
  const char* upcoming;
  int64_t upcoming_step;
};

/// Calls visit(v, lanes) for each vector of a tile's row. Only the last can be partial.
template <int Vectors, bool IsPartial, class Visit>
HWY_INLINE void for_each_column(int64_t columns, const Visit& visit) {
  WRENLITE_UNROLL for (int v = 0; v < Vectors - IsPartial; ++v) visit(v, Whole());
  if constexpr (IsPartial) visit(Vectors - 1, Partial(columns - (Vectors - 1) * kLanes));
}

/// Not inlined: inside a loop, the compiler would keep the epilogue's constants in the registers
/// that the sums need.
template <int Rows, int Vectors, bool IsPartial>
HWY_NOINLINE void multiply_tile(Sweep& sweep, int64_t row) {
  const GemmArgs& args = sweep.args;
  const GemmRows& a = args.a;
  Vec sums[Rows][Vectors];
  for_each_column<Vectors, IsPartial>(args.columns, [&](int v, auto lanes) WRENLITE_INLINE_LAMBDA {
    const Vec bias = args.epilogue.bias ? lanes.load(args.epilogue.bias + v * kLanes) : zero();
    WRENLITE_UNROLL for (int r = 0; r < Rows; ++r) sums[r][v] = bias;
  });

  const float* lines[Rows];
  const auto point_at_segment = [&](int64_t segment) WRENLITE_INLINE_LAMBDA {
    const float* const* entries = a.table + segment * a.table_pitch + row;
    WRENLITE_UNROLL for (int r = 0; r < Rows; ++r) lines[r] = entries[r] + a.table_offset;
  };
  if (a.table != nullptr) {
    point_at_segment(0);
  } else {
    WRENLITE_UNROLL for (int r = 0; r < Rows; ++r) lines[r] =
        a.matrix.data + (row + r) * a.matrix.pitch;
  }

  const float* panel = args.panel;
  const char* upcoming = sweep.upcoming;
  for (int64_t segment = 1;; point_at_segment(segment++)) {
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
      upcoming += sweep.upcoming_step;
      panel += Vectors * kLanes;
    } while (++k < a.depth);
    if (segment == a.segments) break;
  }
  sweep.upcoming = upcoming;

  const int64_t columns = args.columns;
  if (const Source addend = args.epilogue.addend; addend.data != nullptr) {
    WRENLITE_UNROLL for (int r = 0; r < Rows; ++r) {
      for_each_column<Vectors, IsPartial>(columns, [&](int v, auto lanes) WRENLITE_INLINE_LAMBDA {
        sums[r][v] += lanes.load(addend.data + (row + r) * addend.pitch + v * kLanes);
      });
    }
  }
  const Vec low = splat(sweep.activation.low);
  const Vec high = splat(sweep.activation.high);
  const Target y = args.y;
  WRENLITE_UNROLL for (int r = 0; r < Rows; ++r) {
    for_each_column<Vectors, IsPartial>(columns, [&](int v, auto lanes) WRENLITE_INLINE_LAMBDA {
      lanes.store(clamp(sums[r][v], low, high), y.data + (row + r) * y.pitch + v * kLanes);
    });
  }
}

using TileFunction = void (*)(Sweep&, int64_t);

template <int Vectors, int Rows = max_rows(Vectors)>
HWY_INLINE TileFunction find_tile(int64_t rows, int64_t columns) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return find_tile<Vectors, Rows - 1>(rows, columns);
  }
  // AVX-512 masks are free, so it needs no second copy for whole vectors.
  if constexpr (kLanes < 16) {
    if (columns == Vectors * kLanes) return multiply_tile<Rows, Vectors, false>;
  }
  return multiply_tile<Rows, Vectors, true>;
}

template <int Vectors>
void multiply(const GemmArgs& args) {
  if constexpr (Vectors > 1) {
    if (args.columns <= (Vectors - 1) * kLanes) return multiply<Vectors - 1>(args);
  }
  // Tiles of nearly equal height: a last tile of one or two rows would wait on its loads.
  const int64_t tiles = (args.rows + max_rows(Vectors) - 1) / max_rows(Vectors);
  const int64_t height = (args.rows + tiles - 1) / tiles;
  const int64_t tall_rows = (args.rows - tiles * (height - 1)) * height;

  const int64_t steps = tiles * args.a.segments * args.a.depth;
  Sweep sweep{
      args, SplitActivation(args.epilogue.activation),
      reinterpret_cast<const char*>(args.upcoming ? args.upcoming : args.panel),
      least((args.upcoming_count * int64_t{sizeof(float)} + steps - 1) / steps, kBufferAlignment)};
  int64_t row = 0;
  for (const TileFunction tile = find_tile<Vectors>(height, args.columns); row < tall_rows;
       row += height)
    tile(sweep, row);
  for (const TileFunction tile = find_tile<Vectors>(height - 1, args.columns); row < args.rows;
       row += height - 1)
    tile(sweep, row);
  sweep.activation.finish(args.y, args.rows, args.columns);
}

}  // namespace

void gemm(const GemmArgs& args) { multiply<kPanelVectors>(args); }

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
