#include "dnn/cpu/direct_matmul.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "dnn/core/platform.h"
#include "dnn/cpu/product_loops.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

using enum MatrixBatches::Operand;

// Each block of the depth is summed from zero, which rounds less than one running sum.
constexpr int64_t kTileDepth = 256;
constexpr int64_t kDotDepth = 4096;
// The processor's prefetcher follows only so many long rows of b at once. Several rows of a need
// more than one does, to repay loading and storing their sums.
constexpr int64_t kStreamedDepthOfVector = 8;
constexpr int64_t kStreamedDepth = 32;
constexpr int64_t kLongRowBytes = 1024;
constexpr int64_t kStreamedRowBytes = 8192;
// Up to this many rows pass over b so few times that a copy of it would not pay.
constexpr int64_t kMostStreamedRows = 6;
// From this many rows on, packing the whole of b for the float32 tile costs next to nothing.
constexpr int64_t kManyRows = 256;
constexpr int64_t kMostRowsPerTask = 1024;
// The bytes of a, b and y that one call covers, if the matrices are small.
constexpr int64_t kChunkBytes = 16 << 10;
constexpr int64_t kDirectTasksPerThread = 4;

const DirectLoops* direct_loops_for(const ProductLoops& loops, DType dtype) {
  switch (dtype) {
    case DType::f32: return &loops.floats;
    case DType::f64: return &loops.doubles;
    case DType::i32:
    case DType::u32: return &loops.integers32;
    case DType::i64:
    case DType::u64: return &loops.integers64;
    default: return nullptr;
  }
}

/// Whether dot products take fewer cycles than tiles, counting any transposition of b.
bool prefers_dots(const MatMulProblem& p, int64_t rows, int64_t lanes, bool tiles_pack) {
  constexpr double kMultiplyAdd = 0.6;
  constexpr double kSumOfLanes = 3;
  const auto depth = static_cast<double>(p.k());
  const double transposition = depth * double(p.n()) * (p.n() < lanes ? 1 : 0.5);
  const double dots =
      double(rows) * double(p.n()) * (double(ceil_div(p.k(), lanes)) * kMultiplyAdd + kSumOfLanes);
  const double tiles = double(std::max<int64_t>(rows, 2)) * double(ceil_div(p.n(), lanes)) * depth;
  // Only float32 has a loop for several dot products at once.
  return dots * (p.y.dtype == DType::f32 ? 1 : 1.5) + (row_stride(p.b) == 1 ? 0 : transposition) <
         tiles * kMultiplyAdd + (tiles_pack ? transposition : 0);
}

/// Whether the float32 tile would spend its time on starting and on padding, even with a constant
/// b.
bool is_better_unpacked(const MatMulProblem& p, int64_t rows) {
  constexpr int64_t kShallow = 8;
  const bool has_many_short_panels = p.k() <= kShallow && p.n() * 4 >= kLongRowBytes;
  const bool is_batch = p.constant_b.size() > p.k() * p.n();
  return (p.n() == 1 || p.b.strides.back() == 1) &&
         (has_many_short_panels || (is_batch && rows <= 2 * kMostStreamedRows));
}

template <class Word>
void copy_words(const void* from, int64_t down, int64_t across, Matrices<void> to, int64_t rows,
                int64_t columns) {
  // Strips of a fixed width unroll, and read few cache lines at a time.
  const auto copy_strips = [&](int64_t first, auto width) {
    for (; first + width <= columns; first += width) {
      const Word* source = static_cast<const Word*>(from) + first * across;
      Word* target = static_cast<Word*>(to.data) + first;
      for (int64_t row = 0; row < rows; ++row, source += down, target += to.pitch) {
        for (int64_t i = 0; i < width; ++i)
          std::memcpy(target + i, source + i * across, sizeof(Word));
      }
    }
    return first;
  };
  copy_strips(copy_strips(0, std::integral_constant<int64_t, 8>()),
              std::integral_constant<int64_t, 1>());
}

/// Cuts the product into tasks. Each copies the blocks of b that it cannot read where they lie.
class DirectMatMul {
 public:
  DirectMatMul(const MicroKernels& micro, const DirectLoops& loops, const MatMulProblem& p,
               const MatrixBatches& batches, bool uses_dots, int threads)
      : micro_(&micro),
        multiply_(uses_dots ? loops.dots : loops.tiles),
        batches_(batches),
        activation_(p.activation),
        bytes_(element_bytes(p.y.dtype)),
        depth_(p.k()),
        columns_(p.n()),
        b_down_(row_stride(p.b)),
        b_across_(p.n() == 1 ? 1 : p.b.strides.back()),
        panel_(micro.panel_vectors * micro.lanes * 4 / bytes_),
        uses_dots_(uses_dots) {
    choose_blocks();
    choose_tasks(threads);
    if (copies_b_) copy_ = scratch_.add<std::byte>(chunk_ * copy_size() * bytes_, threads);
  }

  int64_t scratch_bytes() const { return scratch_.bytes(); }

  void run(const Frame& frame) const {
    const int64_t outer = batches_.loop.count(batches_.first_axis + 1);
    for_each_task(frame, is_parallel_, outer * chunks_ * column_blocks_ * row_blocks_,
                  [&](int64_t task, int thread) { run_task(frame, task, thread); });
  }

 private:
  int64_t rows() const { return batches_.rows.extent; }
  const StridedLoop::Axis& inner() const { return batches_.loop.axis(batches_.first_axis); }
  int64_t copy_size() const {
    return depth_step_ *
           (uses_dots_ || columns_ < panel_ ? column_step_ : round_up(column_step_, panel_));
  }

  void choose_blocks() {
    const platform::CacheSizes& caches = platform::cache_sizes();
    const bool is_small = depth_ * std::max(columns_, std::abs(b_down_)) * bytes_ <= caches.level1;
    copies_b_ =
        uses_dots_ ? b_down_ != 1 : b_across_ != 1 || (rows() > kMostStreamedRows && !is_small);
    const bool streams = !uses_dots_ && !copies_b_ && rows() <= kMostStreamedRows &&
                         columns_ * bytes_ >= kLongRowBytes;
    const int64_t streamed_depth = rows() == 1 ? kStreamedDepthOfVector : kStreamedDepth;
    const int64_t blocks = ceil_div(depth_, streams ? streamed_depth : kTileDepth);
    depth_step_ = uses_dots_ ? std::min(depth_, kDotDepth) : ceil_div(depth_, blocks);
    const int64_t row_bytes = streams ? kStreamedRowBytes : caches.level2 / 4 / depth_step_;
    column_blocks_ = ceil_div(columns_ * bytes_, std::max(row_bytes, panel_ * bytes_));
    row_blocks_ = ceil_div(rows(), kMostRowsPerTask);
    const int64_t matrix_bytes = (depth_ * (rows() + columns_) + rows() * columns_) * bytes_;
    chunk_ = std::clamp<int64_t>(kChunkBytes / matrix_bytes, 1, inner().extent);
    chunks_ = ceil_div(inner().extent, chunk_);
  }

  void choose_tasks(int threads) {
    // Reading an element of a or b costs about as much as this many multiply-adds.
    constexpr double kRead = 8;
    const double work = double(rows()) * double(columns_) + kRead * double(rows() + columns_);
    const int64_t team = useful_threads(double(batches_.count()) * double(depth_) * work, threads);
    is_parallel_ = team > 1;
    const int64_t tasks =
        batches_.loop.count(batches_.first_axis + 1) * chunks_ * column_blocks_ * row_blocks_;
    if (is_parallel_ && tasks < team * kDirectTasksPerThread) {
      // The threads then share the smaller operand.
      int64_t& blocks = columns_ >= std::max(rows(), team * panel_) ? column_blocks_ : row_blocks_;
      blocks = round_up(blocks, team);
    }
    column_step_ = std::min(columns_, round_up(ceil_div(columns_, column_blocks_), panel_));
    column_blocks_ = ceil_div(columns_, column_step_);
    row_blocks_ = std::min(row_blocks_, rows());
  }

  template <class Void>
  Void* at(Void* data, int64_t elements) const {
    using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
    return data != nullptr ? static_cast<Byte*>(data) + elements * bytes_ : nullptr;
  }

  void copy_block(const void* from, int64_t down, int64_t across, Matrices<void> to, int64_t rows,
                  int64_t columns) const {
    // The vector loops move any 4-byte words, but are not worth their call for a few.
    const int64_t words = bytes_ / 4;
    const auto* source = static_cast<const float*>(from);
    const Target target{static_cast<float*>(to.data), to.pitch * words};
    if (across == 1) {
      micro_->unary({}, {source, down * words}, target, rows, columns * words);
    } else if (down == 1 && words == 1 && std::min(rows, columns) >= 8) {
      micro_->transpose({source, across}, target, columns, rows);
    } else {
      (words == 1 ? copy_words<uint32_t> : copy_words<uint64_t>)(from, down, across, to, rows,
                                                                 columns);
    }
  }

  /// Makes `product` read a copy of its b.
  void copy_b(DirectProduct& product, void* copy) const {
    const int64_t pitch = uses_dots_ ? product.depth : std::min(panel_, columns_);
    for (int64_t matrix = 0; matrix < product.count; ++matrix) {
      const void* from = at(product.b.data, matrix * product.b.step);
      void* to = at(copy, matrix * copy_size());
      if (uses_dots_) {
        copy_block(from, b_across_, b_down_, {to, pitch}, product.columns, product.depth);
        continue;
      }
      for (int64_t column = 0; column < product.columns; column += panel_) {
        copy_block(at(from, column * b_across_), b_down_, b_across_,
                   {at(to, column * product.depth), pitch}, product.depth,
                   std::min(panel_, product.columns - column));
      }
    }
    product.b = {copy, pitch, copy_size()};
    product.panel_step = product.depth * panel_;
  }

  void run_task(const Frame& frame, int64_t task, int thread) const {
    const IndexRange own_rows = part_of(rows(), row_blocks_, task % row_blocks_);
    task /= row_blocks_;
    const int64_t column = task % column_blocks_ * column_step_;
    task /= column_blocks_;
    const int64_t matrix = task % chunks_ * chunk_;
    const int64_t outer = task / chunks_;
    const StridedLoop::Offsets& pitch = batches_.rows.strides;
    const StridedLoop::Offsets& step = inner().strides;
    StridedLoop::Offsets first{};
    batches_.loop.for_each(batches_.first_axis + 1, outer, outer + 1,
                           [&](const StridedLoop::Offsets& offsets) { first = offsets; });
    const auto matrices = [&]<class Void>(Void* data, MatrixBatches::Operand operand,
                                          int64_t offset) {
      offset += first[operand] + matrix * step[operand] + own_rows.begin * pitch[operand];
      return Matrices<Void>{at(data, offset), pitch[operand], step[operand]};
    };

    const Matrices<const void> bias{at(frame.inputs[2], column)};
    const Matrices<const void> residual = matrices(frame.inputs[3], kResidual, column);
    DirectProduct product{.addend = residual.data != nullptr ? residual : bias,
                          .y = matrices(frame.outputs[0], kY, column),
                          .count = std::min(chunk_, inner().extent - matrix),
                          .rows = own_rows.size(),
                          .columns = std::min(column_step_, columns_ - column)};
    for (int64_t k = 0; k < depth_; k += depth_step_) {
      if (k > 0) checkpoint();
      product.depth = std::min(depth_step_, depth_ - k);
      product.a = matrices(frame.inputs[0], kA, k);
      product.b = matrices(frame.inputs[1], kB, k * b_down_ + column * b_across_);
      product.b.pitch = uses_dots_ ? b_across_ : b_down_;
      if (copies_b_) copy_b(product, copy_.in(frame, thread));
      multiply_(product);
      product.addend = {product.y.data, product.y.pitch, product.y.step};
    }
    const void* late_bias = residual.data != nullptr ? bias.data : nullptr;
    if (late_bias != nullptr || !activation_.is_identity())
      finish(product, static_cast<const float*>(late_bias));
  }

  /// Adds any bias to results in float32, and applies the activation.
  void finish(const DirectProduct& product, const float* bias) const {
    int64_t count = product.count;
    int64_t rows = product.rows;
    int64_t columns = product.columns;
    if (product.y.step == rows * product.y.pitch) rows *= std::exchange(count, 1);
    if (bias == nullptr && product.y.pitch == columns) columns *= std::exchange(rows, 1);
    for (int64_t matrix = 0; matrix < count; ++matrix) {
      const Target y{static_cast<float*>(product.y.data) + matrix * product.y.step,
                     product.y.pitch};
      const Source sums{y.data, y.pitch};
      if (bias != nullptr)
        micro_->binary(BinaryFunction::add, {sums}, {Source{bias, 0}}, y, rows, columns);
      if (!activation_.is_identity()) micro_->unary(activation_, sums, y, rows, columns);
    }
  }

  const MicroKernels* micro_;
  void (*multiply_)(const DirectProduct&);
  MatrixBatches batches_;
  Activation activation_;
  int64_t bytes_;
  int64_t depth_;
  int64_t columns_;
  int64_t b_down_;
  int64_t b_across_;
  /// The columns of the widest tile.
  int64_t panel_;
  bool uses_dots_;
  bool copies_b_ = false;
  bool is_parallel_ = false;
  int64_t depth_step_ = 0;
  int64_t column_step_ = 0;
  int64_t column_blocks_ = 1;
  int64_t row_blocks_ = 1;
  /// How many matrices along the innermost batch axis a task takes.
  int64_t chunk_ = 1;
  int64_t chunks_ = 1;
  ScratchPlan scratch_;
  ScratchArray<std::byte> copy_;
};

}  // namespace

Kernel direct_matmul(const MicroKernels& micro, const MatMulProblem& p, int threads) {
  const DirectLoops* loops = direct_loops_for(*micro.products, p.y.dtype);
  if (loops == nullptr) return {};
  const MatrixBatches batches(p, batch_layout(p.b));
  const int64_t rows = batches.rows.extent;
  const int64_t lanes = micro.lanes * 4 / element_bytes(p.y.dtype);
  const bool is_float = p.y.dtype == DType::f32;
  const bool is_packed_ahead = is_float && p.constant_b && !is_better_unpacked(p, rows);
  const bool uses_dots =
      (!is_packed_ahead || p.n() < lanes) &&
      prefers_dots(p, rows, lanes, !is_packed_ahead && p.n() > 1 && p.b.strides.back() != 1);
  if (is_float && !uses_dots && (is_packed_ahead || rows >= kManyRows)) return {};
  const DirectMatMul product(micro, *loops, p, batches, uses_dots, threads);
  return {[product](const Frame& frame) { product.run(frame); }, uses_dots ? "dots" : "direct",
          product.scratch_bytes()};
}

}  // namespace wrenlite::dnn::cpu
