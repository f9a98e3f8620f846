// A tile is copied so that the reduced axis is outermost. An element-wise loop then combines its
// two halves until one row is left, so reductions need no loops of their own for each type.

#include "dnn/cpu/reduce_in_tiles.h"

#include <array>
#include <cstring>

#include "dnn/cpu/slabs.h"
#include "dnn/cpu/strided_copy.h"

namespace wrenlite::dnn::cpu {
namespace {

constexpr int64_t kReducedTileBytes = 16 << 10;

/// As the reference does, it multiplies float32 in float64, where partial products seldom overflow.
DType combined_type(const ReduceProblem& p) {
  return p.dtype == DType::f32 && p.reduction == Reduction::product ? DType::f64 : p.dtype;
}

BinaryFunction combining_function(Reduction reduction) {
  if (reduction == Reduction::min) return BinaryFunction::min;
  if (reduction == Reduction::max) return BinaryFunction::max;
  return reduction == Reduction::product ? BinaryFunction::mul : BinaryFunction::add;
}

AxisSplit tile_extents(const ReduceProblem& p) {
  const int64_t bytes = element_bytes(combined_type(p));
  const int64_t capacity = kReducedTileBytes / bytes;
  const int64_t columns = std::min(p.split.inner, kStripColumns);
  const int64_t rows = std::min(p.split.length, capacity / columns);
  const int64_t slabs = std::min(p.split.outer, capacity / (rows * columns));
  // Interleaving slabs pays only if there are enough of them.
  const bool takes_several = columns == p.split.inner &&
                             slabs * columns * bytes >= kMaxVectorBytes &&
                             (columns * bytes <= kMaxVectorBytes || slabs > 2);
  return {takes_several ? slabs : 1, rows, columns};
}

class TiledReduction {
 public:
  TiledReduction(const MicroKernels& micro, const ReduceProblem& p)
      : micro_(micro),
        p_(p),
        tile_(tile_extents(p)),
        load_(loader(tile_.length)),
        load_rest_(loader(p.split.length % tile_.length)) {}

  void operator()(const Frame& frame) const {
    const int64_t strips = ceil_div(p_.split.inner, tile_.inner);
    const int64_t count = ceil_div(p_.split.outer, tile_.outer) * strips;
    frame.pool->parallel_ranges(
        count, grain_for(p_.split.length * width()), [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i)
            reduce(frame, i / strips * tile_.outer, i % strips * tile_.inner);
        });
  }

 private:
  /// With room for the row of results so far, and for the loops to finish a vector.
  using Tile = std::array<std::byte, kReducedTileBytes + kStripColumns * 8 + kMaxVectorBytes>;

  int64_t width() const { return tile_.outer * tile_.inner; }

  StridedCopy loader(int64_t rows) const {
    const TensorType type{p_.dtype, {rows, tile_.outer, tile_.inner}};
    const Strides strides = {p_.split.inner, p_.split.length * p_.split.inner, 1};
    return {micro_, {type, strides}, Layout::dense(type)};
  }

  void reduce(const Frame& frame, int64_t slab, int64_t column) const {
    const auto [outer, length, inner] = p_.split;
    const DType wide = combined_type(p_);
    const int64_t bytes = element_bytes(p_.dtype);
    const int64_t pitch = width() * element_bytes(wide);
    // The last tile overlaps the one before it, and stores only the results that are new.
    const int64_t first_slab = std::min(slab, outer - tile_.outer);
    const int64_t first_column = std::min(column, inner - tile_.inner);
    const int64_t known = (slab - first_slab) * inner + column - first_column;

    alignas(kBufferAlignment) Tile tile;
    alignas(kBufferAlignment) std::array<std::byte, kReducedTileBytes / 2 + kMaxVectorBytes> floats;
    std::byte* unconverted = wide == p_.dtype ? nullptr : floats.data();
    for (int64_t row = 0; row < length; row += tile_.length) {
      if (row > 0) checkpoint();
      const int64_t rows = std::min(tile_.length, length - row);
      std::byte* to = tile.data() + (row > 0 ? pitch : 0);
      (rows == tile_.length ? load_ : load_rest_)(
          frame.in<std::byte>(0) + ((first_slab * length + row) * inner + first_column) * bytes,
          unconverted != nullptr ? unconverted : to);
      if (unconverted != nullptr)
        micro_.elements->cast(p_.dtype, wide, unconverted, to, rows * width());
      combine_rows(tile.data(), rows + (row > 0 ? 1 : 0), pitch);
    }
    if (p_.reduction == Reduction::mean) divide_by_length(tile.data());
    if (unconverted != nullptr)
      micro_.elements->cast(wide, p_.dtype, tile.data(), unconverted, width());
    std::memcpy(frame.out<std::byte>(0) + (slab * inner + column) * bytes,
                (unconverted != nullptr ? unconverted : tile.data()) + known * bytes,
                (width() - known) * bytes);
  }

  /// An odd row comes first, so that a loop which runs past its end overwrites only used rows.
  void combine_rows(std::byte* tile, int64_t rows, int64_t pitch) const {
    const BinaryFunction function = combining_function(p_.reduction);
    const DType wide = combined_type(p_);
    for (; rows > 1; rows -= rows / 2) {
      std::byte* half = tile + rows % 2 * pitch;
      const std::byte* other = half + rows / 2 * pitch;
      const int64_t count = rows / 2 * width();
      if (wide == DType::f32) {
        auto* floats = reinterpret_cast<float*>(half);
        micro_.binary(function, {{floats}}, {{reinterpret_cast<const float*>(other)}}, {floats}, 1,
                      count);
      } else {
        micro_.elements->binary(function, wide, half, other, half, count);
      }
    }
  }

  void divide_by_length(void* sums) const {
    if (p_.dtype == DType::f32) {
      const auto count = static_cast<float>(p_.split.length);
      auto* row = static_cast<float*>(sums);
      return micro_.binary(BinaryFunction::div, {{row}}, {{&count}, true}, {row}, 1, width());
    }
    for (double& sum : std::span(static_cast<double*>(sums), width()))
      sum /= static_cast<double>(p_.split.length);
  }

  const MicroKernels& micro_;
  ReduceProblem p_;
  AxisSplit tile_;
  StridedCopy load_;
  StridedCopy load_rest_;
};

}  // namespace

Kernel reduce_in_tiles(const MicroKernels& micro, const ReduceProblem& p) {
  const bool needs_wider_sums =
      is_float(p.dtype) ? element_bytes(p.dtype) < 4 : p.reduction == Reduction::mean;
  if (needs_wider_sums) return {};
  return {TiledReduction(micro, p), "tiles"};
}

}  // namespace wrenlite::dnn::cpu
