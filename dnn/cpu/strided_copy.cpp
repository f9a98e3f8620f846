#include "dnn/cpu/strided_copy.h"

#include <algorithm>
#include <cstring>

#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

/// Moves chunks of Bytes, or of up to twice that as two parts that overlap.
template <size_t Bytes, bool HasTwoParts>
[[gnu::noinline]] void move_chunks(const MoveArgs tile, int64_t x_step, int64_t y_step,
                                   int64_t chunk) {
  const int64_t second = chunk - Bytes;
  for (int64_t row = 0; row < tile.rows; ++row) {
    const std::byte* x = tile.x.data + row * tile.x.pitch;
    std::byte* y = tile.y.data + row * tile.y.pitch;
    for (int64_t left = tile.columns; left > 0; --left, x += x_step, y += y_step) {
      // Through the stack, because a copy in place has x and y at one address.
      std::byte part[Bytes];
      std::memcpy(y, std::memcpy(part, x, Bytes), Bytes);
      if (HasTwoParts) std::memcpy(y + second, std::memcpy(part, x + second, Bytes), Bytes);
    }
  }
}

auto chunk_mover(int64_t chunk) {
  if (chunk >= 16) return chunk > 32 ? move_chunks<32, true> : move_chunks<16, true>;
  if (chunk >= 8) return chunk > 8 ? move_chunks<8, true> : move_chunks<8, false>;
  if (chunk >= 4) return chunk > 4 ? move_chunks<4, true> : move_chunks<4, false>;
  if (chunk >= 2) return chunk > 2 ? move_chunks<2, true> : move_chunks<2, false>;
  return move_chunks<1, false>;
}

}  // namespace

void StridedCopy::operator()(const void* x, void* y, ThreadPool& pool) const {
  pool.parallel_ranges(tile_count_, tiles_per_thread_,
                       [&](int64_t begin, int64_t end) { move_tiles(x, y, begin, end); });
}

void StridedCopy::move_tiles(const void* x, void* y, int64_t begin, int64_t end) const {
  const auto length = [](int64_t left, int64_t usual) { return left < 2 * usual ? left : usual; };
  int64_t moved = 0;
  tiles_.for_each(0, begin, end, [&](const StridedLoop::Offsets& at) {
    if (++moved % kTilesPerCheckpoint == 0) checkpoint();
    for (const Piece& piece : pieces_) {
      move_tile({{static_cast<const std::byte*>(x) + at[1] + piece.x, rows_.x},
                 {static_cast<std::byte*>(y) + at[0] + piece.y, rows_.y},
                 length(rows_.extent - at[3], height_),
                 length(columns_.extent - at[2], width_)},
                piece);
    }
  });
}

void StridedCopy::move_tile(const MoveArgs& tile, const Piece& piece) const {
  const ElementLoops& loops = *micro_->elements;
  switch (method_) {
    case Method::rows: return loops.copy_rows(tile);
    case Method::chunks: return chunk_mover(chunk_)(tile, columns_.x, columns_.y, chunk_);
    case Method::fill:
      return loops.fill_rows({tile.x, tile.y, tile.rows, tile.columns * chunk_}, chunk_);
    case Method::shuffle: return loops.shuffle(tile, piece.shuffle);
    case Method::transpose:
      if (loops.transpose != nullptr)
        return loops.transpose({{tile.x.data, columns_.x}, tile.y, tile.columns, tile.rows},
                               chunk_);
      micro_->transpose({reinterpret_cast<const float*>(tile.x.data), columns_.x / chunk_},
                        {reinterpret_cast<float*>(tile.y.data), rows_.y / chunk_}, tile.columns,
                        tile.rows);
  }
}

}  // namespace wrenlite::dnn::cpu
