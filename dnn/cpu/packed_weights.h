#pragma once

#include <functional>
#include <string>

#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {

/// What packing does to the weights, which decides whether their original can be released.
enum class PackingKind : uint8_t {
  /// It computes new values, or leaves some out.
  converts,
  /// It moves every 4-byte element to at least one place, and pads with zeros. The packer is kept
  /// to undo that, so it must own what it uses, and must not hold the constant.
  permutes,
};

using Packer = std::function<void(const void* weights, void* packed)>;

/// The packed form of a constant, made once per key and shared by all plans and threads.
///
/// `key` starts with the instruction set's name and a space, and tells apart all the ways in which
/// one tensor can be packed. `pack` writes every byte, and reads nothing but the weights and what
/// the key describes. The form can come from a .wren file, so any bits in it must be safe to use.
std::shared_ptr<const void> pack_constant(const Tensor& constant, const std::string& key,
                                          int64_t bytes, const Packer& pack, PackingKind kind);

/// Weights in the order that an inner loop reads them. Constant ones go through pack_constant(),
/// and others are packed into scratch memory on each call.
template <class From, class To>
class BasicPackedWeights {
 public:
  using Pack = std::function<void(const From* weights, To* packed)>;

  BasicPackedWeights() = default;

  BasicPackedWeights(const Tensor& constant, const std::string& key, int64_t count, Pack pack,
                     ScratchPlan& scratch, PackingKind kind = PackingKind::converts) {
    if (!constant) {
      pack_ = std::move(pack);
      array_ = scratch.add<To>(count);
      return;
    }
    const auto untyped = [pack = std::move(pack)](const void* weights, void* packed) {
      pack(static_cast<const From*>(weights), static_cast<To*>(packed));
    };
    packed_ = pack_constant(constant, key, checked_mul(count, sizeof(To)), untyped, kind);
  }

  /// `weights` is this call's operand.
  const To* get(const Frame& frame, const From* weights) const {
    if (packed_) return static_cast<const To*>(packed_.get());
    pack_(weights, array_.in(frame));
    return array_.in(frame);
  }

  /// For Kernel::packed_inputs, if the weights are this input of the frame.
  uint64_t as_input(int index) const { return packed_ ? uint64_t{1} << index : 0; }

 private:
  std::shared_ptr<const void> packed_;
  Pack pack_;
  ScratchArray<To> array_;
};

using PackedWeights = BasicPackedWeights<float, float>;

/// Ends every key. Raise it when the bytes that are packed under any existing key change, so that
/// the forms in older files are ignored. test/embedding/test_packed_layouts.py notices such
/// changes.
inline constexpr char kLayoutVersion[] = " layout-1";

}  // namespace wrenlite::dnn::cpu
