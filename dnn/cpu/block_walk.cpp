#include "dnn/cpu/block_walk.h"

#include <algorithm>

#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

/// Rows shorter than this are faster when joined, at the price of a copy.
constexpr int64_t kLeastRowLength = 32;
/// The operands that are copied share this.
constexpr int64_t kBufferBytes = 2 * kBlockBytes;

/// Whether an operand's elements lie one after the other along the axes up to `last`, or, with a
/// `step` of 0, are all the same.
bool has_even_steps(const StridedLoop& loop, size_t operand, int last, int64_t step) {
  for (int i = 0; i <= last; step *= loop.axis(i++).extent) {
    if (loop.axis(i).extent > 1 && loop.axis(i).strides[operand] != step) return false;
  }
  return true;
}

/// An operand's part in a block that has `positions` along the axis `cut`.
Layout block_layout(const StridedLoop& loop, size_t operand, DType dtype, int cut,
                    int64_t positions) {
  Layout layout{{dtype, Dims::filled(cut + 1, positions)}, Dims::filled(cut + 1, 0)};
  for (int i = 0; i <= cut; ++i) {
    if (i < cut) layout.shape[cut - i] = loop.axis(i).extent;
    layout.strides[cut - i] = loop.axis(i).strides[operand];
  }
  return layout;
}

}  // namespace

BlockWalk::BlockWalk(const MicroKernels& micro, const Layout& y, std::span<const Layout> inputs,
                     int64_t widest_bytes, Form form)
    : blocks_{y, inputs.front(), inputs[inputs.size() / 2], inputs.back()},
      operand_count_(inputs.size() + 1) {
  const StridedLoop loop = blocks_;
  if (loop.count(0) == 0) return;
  int scattered = 0;
  for (size_t i = 0; i < operand_count_; ++i)
    scattered += !has_even_steps(loop, i, loop.rank() - 1, 1);
  const int64_t buffer_bytes = kBufferBytes / (scattered > 2 ? StridedLoop::kMaxOperands : 2);
  const int64_t capacity = buffer_bytes / widest_bytes;
  const bool may_keep_rows = form == Form::rows && loop.axis(0).extent >= kLeastRowLength;

  // A block takes in another axis if that is free, or if it would otherwise be short.
  int cut = 0;
  int64_t inner = 1;
  for (; cut + 1 < loop.rank(); ++cut) {
    const int64_t count = inner * loop.axis(cut).extent;
    const int64_t enough = capacity / (may_keep_rows ? (cut == 0 ? 2 : 16) : 4);
    if (count > enough) break;
    inner = count;
  }
  const StridedLoop::Axis& cut_axis = loop.axis(cut);
  int64_t positions = capacity / inner;
  // Whole vectors of any type.
  if (positions > kMaxVectorBytes) positions -= positions % kMaxVectorBytes;
  positions = std::min(positions, cut_axis.extent);
  const int64_t last_positions = (cut_axis.extent - 1) % positions + 1;
  whole_count_ = positions * inner;
  last_count_ = last_positions * inner;
  if (may_keep_rows && cut == 1) row_length_ = inner;

  for (size_t i = 0, buffers = 0; i < operand_count_; ++i) {
    const DType dtype = i == 0 ? y.dtype : inputs[i - 1].dtype;
    const int row_axes = row_length_ > 0 ? 0 : cut;
    Operand& operand = operands_[i];
    operand = {element_bytes(dtype), loop.axis(1).strides[i],
               form == Form::rows && i > 0 && has_even_steps(loop, i, row_axes, 0)};
    if (operand.is_repeated || has_even_steps(loop, i, row_axes, 1)) continue;
    operand.pitch = row_length_;
    operand.buffer_offset = static_cast<int>(buffers++ * buffer_bytes);
    operand.copy = static_cast<int>(copies_.size());
    for (const int64_t count : {positions, last_positions}) {
      const Layout strided = block_layout(loop, i, dtype, cut, count);
      const Layout dense = Layout::dense(strided);
      copies_.emplace_back(micro, i == 0 ? dense : strided, i == 0 ? strided : dense);
      if (last_positions == positions) break;
    }
  }

  std::array<StridedLoop::Axis, kMaxRank> axes;
  const int rank = std::max(loop.rank() - cut, 1);
  for (int i = 0; i < rank; ++i) axes[i] = loop.axis(cut + i);
  axes[0].extent = ceil_div(cut_axis.extent, positions);
  for (int64_t& stride : axes[0].strides) stride *= positions;
  blocks_ = StridedLoop(std::span(axes).first(rank));
}

void BlockWalk::run(const Frame& frame, FunctionRef<void(const Block&)> compute) const {
  frame.pool->parallel_ranges(
      blocks_.count(0), grain_for(whole_count_),
      [&](int64_t begin, int64_t end) { run_blocks(frame, compute, begin, end); });
}

void BlockWalk::run_blocks(const Frame& frame, FunctionRef<void(const Block&)> compute,
                           int64_t begin, int64_t end) const {
  alignas(kBufferAlignment) std::byte buffers[kBufferBytes];
  // A broadcast operand is often the same from block to block.
  std::array<const std::byte*, StridedLoop::kMaxOperands> buffered{};
  const int64_t per_line = blocks_.axis(0).extent;
  int64_t in_line = begin > 0 ? begin % per_line : 0;
  int64_t done = 0;
  blocks_.for_each(0, begin, end, [&](const StridedLoop::Offsets& at) {
    if (++done % kTilesPerCheckpoint == 0) checkpoint();
    if (++in_line == per_line) in_line = 0;
    const bool is_short = in_line == 0 && last_count_ < whole_count_;
    const int64_t count = is_short ? last_count_ : whole_count_;
    const auto place = [&](size_t i, const void* memory) {
      return static_cast<std::byte*>(const_cast<void*>(memory)) +
             at[i] * operands_[i].element_bytes;
    };
    const auto view = [&](size_t i, std::byte* memory) -> Block::Operand {
      const Operand& operand = operands_[i];
      return {operand.copy == kNoCopy ? memory : buffers + operand.buffer_offset, operand.pitch,
              operand.is_repeated};
    };

    std::byte* const y = place(0, frame.outputs[0]);
    Block block{.y = view(0, y),
                .rows = row_length_ > 0 ? count / row_length_ : 1,
                .columns = row_length_ > 0 ? row_length_ : count};
    for (size_t i = 1; i < operand_count_; ++i) {
      std::byte* const x = place(i, frame.inputs[i - 1]);
      block.inputs[i - 1] = view(i, x);
      if (operands_[i].copy == kNoCopy || buffered[i] == x) continue;
      copies_[operands_[i].copy + is_short](x, block.inputs[i - 1].data);
      buffered[i] = is_short ? nullptr : x;
    }
    compute(block);
    if (operands_[0].copy != kNoCopy) copies_[operands_[0].copy + is_short](block.y.data, y);
  });
}

}  // namespace wrenlite::dnn::cpu
