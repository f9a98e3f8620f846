// How a StridedCopy is cut up, and which inner loop it gets.

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "dnn/core/selection.h"
#include "dnn/cpu/element_users.h"
#include "dnn/cpu/strided_copy.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

constexpr int64_t kTileBytes = 8 << 10;
constexpr int64_t kCopiedBytesPerThread = kElementsPerThread * sizeof(float);
/// What every instruction set can shuffle at will.
constexpr int64_t kShuffledBytes = 16;
/// An axis of this extent is worth a call of an inner loop.
constexpr int64_t kLongAxis = 16;
constexpr int64_t kMaxPieces = 64;
/// A transpose is fastest when it writes long runs.
constexpr int64_t kCrossingWidth = 256;

/// Covers the source offsets of one vector's lanes with vectors that end by `end`.
bool pick_sources(Shuffle& shuffle, std::span<const int64_t> offsets, int64_t end) {
  const int64_t vector_bytes = std::ssize(offsets) * shuffle.lane_bytes;
  for (int64_t covered = INT64_MIN;; ++shuffle.sources) {
    int64_t first = INT64_MAX;
    for (const int64_t offset : offsets)
      first = offset >= covered ? std::min(first, offset) : first;
    if (first == INT64_MAX) return true;
    if (shuffle.sources == Shuffle::kMaxSources) return false;
    Shuffle::Pick& pick = shuffle.picks[shuffle.sources];
    pick.offset = std::min(first, end - vector_bytes);
    covered = pick.offset + vector_bytes;
    for (size_t lane = 0; lane < offsets.size(); ++lane) {
      const bool is_here = offsets[lane] >= first && offsets[lane] < covered;
      const int shift = std::countr_zero<unsigned>(shuffle.lane_bytes);
      pick.lanes[lane] = is_here ? (offsets[lane] - pick.offset) >> shift : -1;
    }
  }
}

}  // namespace

StridedCopy::StridedCopy(const MicroKernels& micro, const Layout& x, const Layout& y)
    : micro_(&micro), chunk_(element_bytes(y.dtype)), tiles_{y, x} {
  if (tiles_.count(0) == 0) return;
  const int64_t bytes = chunk_;
  Axes axes(tiles_.rank());
  for (int i = 0; i < tiles_.rank(); ++i) {
    const auto& [extent, strides] = tiles_.axis(i);
    axes[i] = {extent, strides[0] * bytes, strides[1] * bytes};
  }
  if (!axes.empty() && axes[0].y == bytes && axes[0].x == bytes) chunk_ *= take(axes, 0).extent;
  choose_method(axes, bytes);
  cut_into_tiles(axes, tiles_.count(0) * bytes);
}

std::string_view StridedCopy::algorithm() const {
  if (method_ == Method::transpose) return "transpose";
  return method_ == Method::shuffle ? "shuffle" : "vector";
}

/// Past the last axis, the extent is 1.
StridedCopy::Axis StridedCopy::take(Axes& axes, size_t index) {
  if (index >= axes.size()) return {};
  const Axis axis = axes[index];
  axes.erase(axes.begin() + index);
  return axis;
}

/// The index of the axis along which chunks lie side by side in x, or the number of axes.
size_t StridedCopy::contiguous_in_x(const Axes& axes) const {
  return std::ranges::find(axes, chunk_, &Axis::x) - axes.begin();
}

/// Takes the tiles' axes out of `axes`.
void StridedCopy::choose_method(Axes& axes, int64_t element_bytes) {
  const ElementLoops& loops = *micro_->elements;
  if (chunk_ >= kMaxVectorBytes) {
    method_ = loops.copy_rows != nullptr ? Method::rows : Method::chunks;
    columns_ = {std::exchange(chunk_, 1), 1, 1};
    rows_ = take(axes, 0);
    return;
  }
  const bool fills_lanes =
      chunk_ <= 8 && std::has_single_bit<uint64_t>(chunk_) && !axes.empty() && axes[0].y == chunk_;
  if (fills_lanes && axes[0].x == 0 && axes[0].extent * chunk_ >= kShuffledBytes &&
      loops.fill_rows != nullptr) {
    method_ = Method::fill;
    columns_ = take(axes, 0);
    rows_ = take(axes, 0);
    return;
  }

  const size_t crossing = contiguous_in_x(axes);
  const int64_t side = fills_lanes && crossing > 0 && crossing < axes.size()
                           ? std::min(axes[0].extent, axes[crossing].extent)
                           : 0;
  const bool can_transpose = loops.transpose != nullptr
                                 ? side * chunk_ >= kShuffledBytes
                                 : side > 0 && chunk_ == element_bytes && chunk_ == sizeof(float);
  if (!can_transpose || side <= Shuffle::kMaxSources) {
    Axes outer = axes;
    choose_lines(outer, element_bytes);
    if (!can_transpose || method_ == Method::shuffle) return axes.swap(outer);
    pieces_.resize(1);
  }
  method_ = Method::transpose;
  rows_ = take(axes, crossing);
  columns_ = take(axes, 0);
}

/// The columns run along the innermost long axis. The short axes around it become pieces.
void StridedCopy::choose_lines(Axes& axes, int64_t element_bytes) {
  size_t line = 0;
  int64_t inner = 1;
  for (size_t i = 0; i < axes.size() && inner <= kMaxPieces && axes[line].extent < kLongAxis; ++i) {
    if (axes[i].extent > axes[line].extent) line = i;
    inner *= axes[i].extent;
  }
  columns_ = take(axes, line);
  for (; line > 0; --line) unroll(take(axes, 0));
  if (kHasShuffles && choose_shuffles(element_bytes)) method_ = Method::shuffle;
  while (!axes.empty() && axes[0].extent < kLongAxis / 2 &&
         std::ssize(pieces_) * axes[0].extent <= kMaxPieces / 2)
    unroll(take(axes, 0));
  const size_t crossing = contiguous_in_x(axes);
  const bool skips_lines = std::abs(columns_.x) >= kMaxVectorBytes && crossing < axes.size();
  rows_ = take(axes, skips_lines ? crossing : 0);
}

void StridedCopy::unroll(const Axis& axis) {
  const size_t count = pieces_.size();
  pieces_.resize(count * axis.extent);
  for (size_t i = count; i < pieces_.size(); ++i) {
    pieces_[i] = pieces_[i - count];
    pieces_[i].y += axis.y;
    pieces_[i].x += axis.x;
  }
}

/// Where y is contiguous along the columns, a vector's worth of them is a whole number of vectors,
/// and each of those becomes a piece.
bool StridedCopy::choose_shuffles(int64_t element_bytes) {
  const bool has_words =
      element_bytes >= 4 && micro_->lanes > 4 && columns_.extent >= micro_->lanes;
  const int64_t lane_bytes = has_words ? 4 : 1;
  const int64_t lanes = has_words ? micro_->lanes : kShuffledBytes;
  const int64_t period = lanes * lane_bytes / element_bytes;
  if (micro_->elements->shuffle == nullptr || chunk_ > 8 || columns_.extent < period ||
      columns_.x == 0 || columns_.y != std::ssize(pieces_) * chunk_ ||
      columns_.y / element_bytes > kMaxPieces)
    return false;
  for (size_t i = 0; i < pieces_.size(); ++i) {
    if (pieces_[i].y != static_cast<int64_t>(i) * chunk_) return false;
  }

  PooledVector<int64_t> offsets(period * columns_.y / lane_bytes);
  int64_t* next = offsets.data();
  for (int64_t column = 0; column < period; ++column) {
    for (const Piece& piece : pieces_) {
      for (int64_t byte = 0; byte < chunk_; byte += lane_bytes)
        *next++ = column * columns_.x + piece.x + byte;
    }
  }
  const int64_t end = *std::max_element(offsets.begin(), offsets.end()) + lane_bytes;
  PooledVector<Piece> vectors(offsets.size() / lanes);
  for (int64_t i = 0; Piece & vector : vectors) {
    vector.y = i * lane_bytes;
    vector.shuffle = {.lane_bytes = static_cast<int>(lane_bytes),
                      .period = period,
                      .x_step = columns_.x,
                      .y_step = columns_.y};
    if (!pick_sources(vector.shuffle, std::span(offsets).subspan(i, lanes), end)) return false;
    i += lanes;
  }
  pieces_.swap(vectors);
  return true;
}

void StridedCopy::cut_into_tiles(const Axes& outer, int64_t total_bytes) {
  const int64_t area = std::max<int64_t>(kTileBytes / (chunk_ * pieces_.size()), kLongAxis);
  // Whole cache lines, and enough columns for any inner loop.
  const auto whole_lines = [](int64_t count) { return round_up(count, kMaxVectorBytes); };
  // Where x is contiguous down the rows, a tile must be high enough to use up its cache lines.
  const bool crosses = method_ == Method::transpose ||
                       (rows_.x == chunk_ && std::abs(columns_.x) >= kMaxVectorBytes);
  width_ = whole_lines(crosses ? std::max(ceil_div(area, rows_.extent), kCrossingWidth) : area);
  height_ = ceil_div(area, std::min(width_, columns_.extent));
  if (crosses) height_ = whole_lines(height_);

  const auto tiles_along = [](const Axis& axis, int64_t size) {
    return std::max<int64_t>(axis.extent / size, 1);
  };
  PooledVector<StridedLoop::Axis> loop(outer.size() + 2);
  loop[0] = {tiles_along(columns_, width_), {width_ * columns_.y, width_ * columns_.x, width_, 0}};
  loop[1] = {tiles_along(rows_, height_), {height_ * rows_.y, height_ * rows_.x, 0, height_}};
  for (size_t i = 0; i < outer.size(); ++i)
    loop[i + 2] = {outer[i].extent, {outer[i].y, outer[i].x}};
  tiles_ = StridedLoop(loop);
  tile_count_ = tiles_.count(0);
  tiles_per_thread_ = ceil_div(kCopiedBytesPerThread, ceil_div(total_bytes, tile_count_));
}

}  // namespace wrenlite::dnn::cpu
