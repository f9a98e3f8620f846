#pragma once

#include <functional>
#include <string>

#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {

/// Weights in the order that an inner loop reads them. Constant ones are packed once, and shared by
/// every kernel that asks with the same key. Others are packed into scratch memory on each call.
class PackedWeights {
 public:
  using Pack = std::function<void(const float* weights, float* packed)>;

  PackedWeights() = default;

  /// `key` must tell apart all the ways in which one tensor can be packed.
  PackedWeights(const Tensor& constant, const std::string& key, int64_t count, Pack pack,
                ScratchPlan& scratch) {
    if (!constant) {
      pack_ = std::move(pack);
      array_ = scratch.add<float>(count);
      return;
    }
    packed_ = constant.derived(key, [&] {
      Buffer buffer(checked_mul(count, sizeof(float)));
      pack(static_cast<const float*>(constant.data()), buffer.as<float>());
      return buffer;
    });
  }

  /// `weights` is this call's operand.
  const float* get(const Frame& frame, const float* weights) const {
    if (packed_) return packed_->as<float>();
    pack_(weights, array_.in(frame));
    return array_.in(frame);
  }

 private:
  std::shared_ptr<const Buffer> packed_;
  Pack pack_;
  ScratchArray<float> array_;
};

}  // namespace wrenlite::dnn::cpu
