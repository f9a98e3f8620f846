// Global average pooling of bytes, which are summed in 16 bits and never become floats.

#include <array>
#include <numeric>

#include "dnn/core/quantized.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/quantized_kernels.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

constexpr int64_t kByteStrip = 16;
using StripSums = std::array<int64_t, kByteStrip>;

/// Adds up `rows` rows of a strip, in a loop that the compiler vectorises. `flip` makes signed
/// bytes unsigned, and 128 larger.
template <int64_t Width>
void add_strip(const uint8_t* x, int64_t pitch, int64_t rows, uint8_t flip, StripSums& sums) {
  constexpr int64_t kRowsIn16Bits = 256;
  for (; rows > 0; rows -= kRowsIn16Bits) {
    std::array<uint16_t, Width> partial{};
    for (int64_t row = std::min(rows, kRowsIn16Bits); row > 0; --row, x += pitch) {
      for (int64_t i = 0; i < Width; ++i) partial[i] += static_cast<uint8_t>(x[i] ^ flip);
    }
    for (int64_t i = 0; i < Width; ++i) sums[i] += partial[i];
  }
}

void average_slab(const ByteMeanProblem& p, const uint8_t* x, float* y) {
  const auto [outer, length, inner] = p.split;
  const uint8_t flip = p.encoding.dtype == DType::i8 ? 128 : 0;
  if (inner == 1) {
    StripSums sums{};
    const int64_t rest = length % kByteStrip;
    add_strip<kByteStrip>(x, kByteStrip, length / kByteStrip, flip, sums);
    add_strip<1>(x + length - rest, 1, rest, flip, sums);
    *y = p.mean_of(std::accumulate(sums.begin(), sums.end(), -flip * length));
    return;
  }
  const int64_t width = inner >= kByteStrip ? kByteStrip : 1;
  for (int64_t done = 0; done < inner; done += width) {
    // The last strip overlaps the one before.
    const int64_t first = std::min(done, inner - width);
    StripSums sums{};
    (width == 1 ? add_strip<1> : add_strip<kByteStrip>)(x + first, inner, length, flip, sums);
    for (int64_t i = 0; i < width; ++i) y[first + i] = p.mean_of(sums[i] - flip * length);
  }
}

}  // namespace

Kernel TunedQuantizedKernels::byte_mean(const ByteMeanProblem& p) const {
  require_selected<"feature", "integers">();
  const auto run = [p](const Frame& frame) {
    const int64_t slab = p.split.length * p.split.inner;
    // Bytes are quicker than the floats that the grain is for.
    frame.pool->parallel_ranges(p.split.outer, grain_for(slab / 4),
                                [&](int64_t begin, int64_t end) {
                                  for (int64_t i = begin; i < end; ++i)
                                    average_slab(p, frame.in<uint8_t>(0) + i * slab,
                                                 frame.out<float>(0) + i * p.split.inner);
                                });
  };
  return {run, "integer sums"};
}

}  // namespace wrenlite::dnn::cpu
