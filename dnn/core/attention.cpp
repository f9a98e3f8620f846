#include "dnn/core/attention.h"

namespace wrenlite::dnn {

AttentionHeads::AttentionHeads(const AttentionProblem& p)
    : shape_(batch_layout(p.y).shape), keys_(p.keys()) {
  const auto optional = [](const std::optional<Layout>& x) { return x ? &*x : nullptr; };
  const std::array operands = {&p.q,
                               &p.k,
                               &p.v,
                               &p.mask,
                               optional(p.flags),
                               optional(p.key_counts),
                               optional(p.first_positions),
                               &p.y};
  for (size_t i = 0; i < kOperands; ++i) {
    is_present_[i] = operands[i] != nullptr;
    strides_[i] = is_present_[i] ? batch_layout(*operands[i]).broadcast_strides(shape_)
                                 : Dims::filled(shape_.rank(), 0);
  }
  const auto is_shared = [&](Operand operand) { return strides_[operand].back() == 0; };
  if (shape_.rank() > 0 &&
      std::ranges::all_of(std::array{kK, kV, kKeyCounts, kFirstPositions}, is_shared))
    group_size_ = shape_.back();
}

AttentionHeads::Head AttentionHeads::locate(const Frame& frame, int64_t head) const {
  std::array<int64_t, kOperands> at{};
  for (int axis = shape_.rank() - 1; axis >= 0; head /= shape_[axis--]) {
    for (size_t i = 0; i < kOperands; ++i) at[i] += head % shape_[axis] * strides_[i][axis];
  }
  const auto floats = [&](Operand operand) { return frame.in<float>(operand) + at[operand]; };
  const auto number = [&](Operand operand, int64_t otherwise) {
    return is_present_[operand] ? frame.in<int64_t>(operand)[at[operand]] : otherwise;
  };
  return {floats(kQ),
          floats(kK),
          floats(kV),
          floats(kMask),
          is_present_[kFlags] ? frame.in<uint8_t>(kFlags) + at[kFlags] : nullptr,
          frame.out<float>(0) + at[kY],
          std::clamp<int64_t>(number(kKeyCounts, keys_), 0, keys_),
          std::clamp(number(kFirstPositions, 0), -ScoreRules::kFar, ScoreRules::kFar)};
}

}  // namespace wrenlite::dnn
