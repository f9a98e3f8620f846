#include "dnn/cpu/byte_gate_product.h"

#include <algorithm>
#include <numeric>

#include "dnn/cpu/product_loops.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/rounding.h"

namespace wrenlite::dnn::cpu {

[[gnu::cold]] ByteGateProduct::ByteGateProduct(const MicroKernels& micro, const DotLoops& dot,
                                               const RecurrentProblem& problem)
    : micro_(&micro),
      dot_(&dot),
      directions_(problem.directions),
      batch_(problem.batch),
      hidden_(problem.hidden),
      weight_type_(problem.weight_type),
      weight_offset_(weight_type_ == DType::u8 ? 128 : 0),
      depth_(round_up(hidden_, sizeof(Word))),
      columns_(kGates * round_up(hidden_, micro.lanes)),
      panels_(micro, depth_ * dot.value_bytes / int64_t{sizeof(Word)}, columns_) {}

[[gnu::cold]] void ByteGateProduct::reserve(ScratchPlan& scratch, int tasks) {
  zeros_ = scratch.add<Word>(panels_.width());
  zero_points_ = scratch.add<int32_t>(directions_ * columns_);
  scales_ = scratch.add<float>(directions_ * columns_);
  bytes_ = scratch.add<uint8_t>(batch_ * depth_, tasks);
  staged_ = scratch.add<uint8_t>(batch_ * depth_ * dot_->value_bytes, tasks);
  state_totals_ = scratch.add<int32_t>(batch_, tasks);
  sums_ = scratch.add<Word>(batch_ * panels_.width(), tasks);
}

int64_t ByteGateProduct::column_of(int64_t gate, int64_t unit) const {
  const int64_t lanes = micro_->lanes;
  return (unit / lanes * kGates + gate) * lanes + unit % lanes;
}

void ByteGateProduct::pack(const uint8_t* weights, Word* packed) const {
  std::fill_n(packed, packed_size(), 0);
  const int64_t bits = 8 * dot_->value_bytes;
  for (int64_t row = 0; row < kGates * hidden_; ++row) {
    const int64_t column = column_of(row / hidden_, row % hidden_);
    const int64_t panel = column / panels_.width();
    const int64_t pitch = panels_.pitch(panel);
    Word* words = packed + panels_.offset(panel) + column % panels_.width();
    for (int64_t k = 0; k < hidden_; ++k) {
      const Word value = byte_at(weight_type_, weights, row * hidden_ + k) - weight_offset_;
      words[k * bits / 32 * pitch] |= (value & ((Word{1} << bits) - 1)) << (k * bits % 32);
      packed[panels_.size() + column] += value;
    }
  }
}

void ByteGateProduct::arrange_parameters(const Frame& frame) const {
  std::fill_n(zeros_.in(frame), panels_.width(), 0);
  std::fill_n(zero_points_.in(frame), directions_ * columns_, 0);
  std::fill_n(scales_.in(frame), directions_ * columns_, 0);
  for (int64_t gate = 0; gate < directions_ * kGates; ++gate) {
    for (int64_t unit = 0; unit < hidden_; unit += micro_->lanes) {
      const int64_t from = gate * hidden_ + unit;
      const int64_t to = gate / kGates * columns_ + column_of(gate % kGates, unit);
      for (int64_t i = 0; i < std::min(micro_->lanes, hidden_ - unit); ++i) {
        const Word zero_point = frame.in<int32_t>(kZeroPoints)[from + i];
        zero_points_.in(frame)[to + i] = static_cast<int32_t>(zero_point - weight_offset_);
        scales_.in(frame)[to + i] = frame.in<float>(kWeightScales)[from + i];
      }
    }
  }
}

Encoding ByteGateProduct::encoding_of(Source state) const {
  float lowest = 0;
  float highest = 0;
  for (int64_t row = 0; row < batch_; ++row) {
    float extreme = 0;
    micro_->reduce_rows(Reduction::min, advanced(state, row), &extreme, 1, hidden_);
    lowest = formula::minimum(lowest, extreme);
    micro_->reduce_rows(Reduction::max, advanced(state, row), &extreme, 1, hidden_);
    highest = formula::maximum(highest, extreme);
  }
  return encoding_of_range(lowest, highest);
}

void ByteGateProduct::multiply(const Frame& frame, int task, int64_t direction, Source state,
                               const Word* packed, IndexRange panels, bool backwards,
                               Target sums) const {
  const Encoding encoding = encoding_of(state);
  uint8_t* bytes = bytes_.in(frame, task);
  // Whatever pads the rows meets weights of 0.
  micro_->quantized->encode(encoding.scale,
                            Rounding::saturating(DType::u8, encoding.zero_point, Ties::to_even),
                            state, {bytes, depth_}, batch_, depth_);
  const uint8_t flip = dot_->is_signed ? 128 : 0;
  dot_->stage({bytes, depth_}, batch_, depth_, flip, staged_.in(frame, task));
  int32_t* state_totals = state_totals_.in(frame, task);
  for (int64_t row = 0; row < batch_; ++row, bytes += depth_) {
    state_totals[row] = static_cast<int32_t>(
        std::accumulate(bytes, bytes + hidden_, -hidden_ * encoding.zero_point));
  }

  const int64_t segment = 0;
  for (int64_t i = 0; i < panels.size(); ++i) {
    const int64_t panel = backwards ? panels.end - 1 - i : panels.begin + i;
    const int64_t pitch = panels_.pitch(panel);
    const int64_t column = panel * panels_.width();
    dot_->multiply({.x = {staged_.in(frame, task), depth_ * dot_->value_bytes},
                    .segments = &segment,
                    .segment_count = 1,
                    .words = panels_.depth(),
                    .weights = packed + panels_.offset(panel),
                    .start = zeros_.in(frame),
                    .rows = batch_,
                    .vectors = pitch / micro_->lanes,
                    .sums = sums_.in(frame, task)});
    for (int64_t row = 0; row < batch_; ++row) {
      micro_->products->decode_sums(
          {.sums = sums_.in(frame, task) + row * pitch,
           .totals = reinterpret_cast<const int32_t*>(packed + panels_.size() + column),
           .zero_points = zero_points_.in(frame) + direction * columns_ + column,
           .scales = scales_.in(frame) + direction * columns_ + column,
           .columns = pitch,
           .state_total = state_totals[row],
           .state_zero_point = encoding.zero_point - flip,
           .state_scale = encoding.scale},
          advanced(sums, row, column).data);
    }
  }
}

}  // namespace wrenlite::dnn::cpu
