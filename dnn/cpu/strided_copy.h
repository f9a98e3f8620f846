#pragma once

#include <span>

#include "dnn/core/memory_pool.h"
#include "dnn/core/strided_loop.h"
#include "dnn/core/thread_pool.h"
#include "dnn/cpu/element_loops.h"

namespace wrenlite::dnn::cpu {

/// Tiles and blocks take about a microsecond each.
inline constexpr int64_t kTilesPerCheckpoint = 64;

/// A copy between two layouts of one element type. It is cut into tiles of rows and columns that
/// fit in the first-level cache, and the strides decide which inner loop moves them.
class StridedCopy {
 public:
  /// x broadcasts to y.
  [[gnu::cold]] StridedCopy(const MicroKernels& micro, const Layout& x, const Layout& y);

  std::string_view algorithm() const;
  void operator()(const void* x, void* y) const { move_tiles(x, y, 0, tile_count_); }
  void operator()(const void* x, void* y, ThreadPool& pool) const;

 private:
  enum class Method : uint8_t { rows, chunks, fill, transpose, shuffle };

  /// The strides are in bytes.
  struct Axis {
    int64_t extent = 1;
    int64_t y = 0;
    int64_t x = 0;
  };
  using Axes = PooledVector<Axis>;

  /// Short axes are unrolled into pieces, and each piece of a tile is moved in turn.
  struct Piece {
    int64_t y = 0;
    int64_t x = 0;
    Shuffle shuffle;
  };

  static Axis take(Axes& axes, size_t index);
  size_t contiguous_in_x(const Axes& axes) const;
  [[gnu::cold]] void choose_method(Axes& axes, int64_t element_bytes);
  [[gnu::cold]] void choose_lines(Axes& axes, int64_t element_bytes);
  [[gnu::cold]] void unroll(const Axis& axis);
  [[gnu::cold]] bool choose_shuffles(int64_t element_bytes);
  [[gnu::cold]] void cut_into_tiles(const Axes& outer, int64_t total_bytes);
  void move_tiles(const void* x, void* y, int64_t begin, int64_t end) const;
  void move_tile(const MoveArgs& tile, const Piece& piece) const;

  const MicroKernels* micro_;
  Method method_ = Method::chunks;
  /// The bytes that lie together in both layouts.
  int64_t chunk_;
  Axis columns_;
  Axis rows_;
  PooledVector<Piece> pieces_{1};
  /// The last tile along each axis takes what is left over too.
  int64_t width_ = 1;
  int64_t height_ = 1;
  /// The offsets of a tile in y and x, its first column and its first row.
  StridedLoop tiles_;
  int64_t tile_count_ = 0;
  int64_t tiles_per_thread_ = 1;
};

}  // namespace wrenlite::dnn::cpu
