#include "dnn/cpu/packed_weights.h"

#include <cstring>
#include <limits>
#include <numeric>

#include "dnn/core/tensor_storage.h"

namespace wrenlite::dnn::cpu {
namespace {

using Word = uint32_t;
// Smaller originals cost less than the means to restore them.
constexpr int64_t kLeastBytesToRelease = 4096;

/// Packs the elements' numbers, and so learns where each has gone.
Packing::Convert inverse_of(const Packer& pack, int64_t words, int64_t packed_bytes) {
  return [=](const void* packed, void* weights) {
    auto* const original = static_cast<Word*>(weights);
    std::iota(original, original + words, 1);
    const Buffer numbers(packed_bytes);
    pack(original, numbers.data());
    for (int64_t i = 0; i < packed_bytes / sizeof(Word); ++i) {
      const Word number = numbers.as<Word>()[i];
      if (number != 0) original[number - 1] = static_cast<const Word*>(packed)[i];
    }
  };
}

}  // namespace

std::shared_ptr<const void> pack_constant(const Tensor& constant, const std::string& key,
                                          int64_t bytes, const Packer& pack, PackingKind kind) {
  const bool is_undone = kind == PackingKind::permutes &&
                         constant.type().bytes() >= kLeastBytesToRelease &&
                         constant.size() < std::numeric_limits<Word>::max();
  const auto form = constant.storage()->packed(
      {key + kLayoutVersion, bytes, pack,
       is_undone ? inverse_of(pack, constant.size(), bytes) : Packing::Convert()});
  // It keeps the constant alive, so that TensorStorage::share() can find that again.
  return {constant.storage(), form.get()};
}

}  // namespace wrenlite::dnn::cpu
