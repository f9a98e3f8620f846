#include "passes/weight_kind.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "dnn/core/tensor_storage.h"
#include "dnn/reference/kernels.h"

namespace wrenlite::passes {
namespace {

// Smaller constants are taken for hand-written ones.
constexpr int64_t kLeastTrainedSize = 16;
// Enough that trained weights never have one sign by chance. Shorter filters are judged together.
constexpr int64_t kSampleSize = 64;
// A sample comes from the start of a long filter or a matrix, which keeps a mapped file unread.
constexpr int64_t kMostSampled = 4096;
// Fractions count as whole if they span this many bits. Trained 16-bit floats span more.
constexpr int kWholeNumberBits = 12;

/// Empty for a filter of zeros, which is exact in any algorithm.
std::optional<WeightKind> kind_of_filter(std::span<const float> sample) {
  size_t positives = 0;
  size_t negatives = 0;
  float largest = 0;
  for (const float weight : sample) {
    if (!std::isnormal(weight)) continue;
    ++(weight > 0 ? positives : negatives);
    largest = std::max(largest, std::fabs(weight));
  }
  if (largest == 0) return std::nullopt;
  const int shift = std::max(kWholeNumberBits - 1 - std::ilogb(largest), 0);
  const auto is_whole = [&](float weight) {
    const float scaled = std::ldexp(weight, shift);
    return scaled == std::floor(scaled);
  };
  if (std::all_of(sample.begin(), sample.end(), is_whole)) return WeightKind::whole;
  const bool is_dense = 2 * (positives + negatives) > sample.size();
  return is_dense && positives > 0 && negatives > 0 ? WeightKind::trained : WeightKind::structured;
}

WeightKind kind_of_elements(const TensorType& type, const std::byte* elements) {
  const int64_t size = type.shape.product();
  const int64_t filters =
      type.shape.rank() > 2 ? std::clamp<int64_t>(size / kSampleSize, 1, type.shape[0]) : 1;
  const int64_t length = size / filters;
  const int64_t count = std::min(length, kSampleSize);
  const Layout sampled{{type.dtype, {count}}, {std::min(length, kMostSampled) / count}};
  std::optional<WeightKind> least;
  for (int64_t filter = 0; filter < filters; ++filter) {
    std::array<float, kSampleSize> sample;
    dnn::copy_elements(sampled, elements + filter * length * element_bytes(type.dtype),
                       Layout::dense({DType::f32, {count}}), sample.data());
    if (const auto kind = kind_of_filter(std::span(sample).first(count)))
      least = std::min(*kind, least.value_or(*kind));
  }
  return least.value_or(WeightKind::whole);
}

}  // namespace

WeightKind weight_kind(const Tensor& constant) {
  if (constant.size() < kLeastTrainedSize) return WeightKind::whole;
  const auto judge = [&] {
    Buffer kind(sizeof(WeightKind));
    constant.storage()->read([&](const void* elements) {
      *kind.as<WeightKind>() =
          kind_of_elements(constant.type(), static_cast<const std::byte*>(elements));
    });
    return kind;
  };
  return *constant.derived("weight kind", judge)->as<WeightKind>();
}

}  // namespace wrenlite::passes
