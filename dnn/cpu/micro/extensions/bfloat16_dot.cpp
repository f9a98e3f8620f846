// Products of two bfloat16 values to a lane, summed in float32: AVX-512 BF16.

#include "dnn/cpu/micro/quantized/dot_tile.h"
#include "dnn/cpu/micro/quantized/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

struct BFloat16Dot {
  using Sums = float __attribute__((vector_size(sizeof(Words))));

  static HWY_INLINE Words arrange(Words v) { return v; }

  static HWY_INLINE Sums add(Sums sums, Words x, Words weights) {
    return _mm512_dpbf16_ps(sums, __m512bh(x), __m512bh(weights));
  }
};

void stage_floats(ByteSource x, int64_t rows, int64_t columns, uint8_t /*flip*/, uint8_t* y) {
  for (int64_t row = 0; row < rows; ++row) {
    const auto* from = reinterpret_cast<const float*>(x.data + row * x.pitch);
    auto* to = reinterpret_cast<uint16_t*>(y) + row * columns;
    for_each_vector(columns, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
      const auto rounded = __m256i(_mm512_cvtneps_pbh(lanes.load(from + i).raw));
      _mm256_mask_storeu_epi16(to + i, _bzhi_u32(~0U, least(columns - i, kLanes)), rounded);
    });
  }
}

}  // namespace

constinit const DotLoops kBFloat16Dot = {
    .name = "bfloat16",
    .value_bytes = 2,
    .stage = stage_floats,
    .multiply = multiply_words<BFloat16Dot>,
};

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
