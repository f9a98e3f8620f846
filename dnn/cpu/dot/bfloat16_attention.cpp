#include "dnn/cpu/attention.h"
#include "dnn/cpu/dot/algorithm.h"
#include "dnn/cpu/dot/bfloat16_kernels.h"
#include "dnn/cpu/gemm.h"

namespace wrenlite::dnn::cpu {
namespace {

// With fewer queries, rounding the keys and values costs more than the faster products save.
constexpr int64_t kMinQueries = 32;

/// Its memory holds the panels of words, then rows that are rounded for them or for a product, and
/// then the floats of a matrix that has to be transposed first.
class BFloat16Operand final : public AttentionOperand {
 public:
  BFloat16Operand(const MicroKernels& micro, int64_t depth, int64_t columns)
      : micro_(micro),
        depth_(depth),
        columns_(columns),
        words_(ceil_div(depth, 2)),
        panels_(micro, words_, columns),
        rounded_words_(checked_mul(std::max(columns, kQueriesPerBlock), words_)) {}

  int64_t floats_needed() const override {
    return checked_add(panels_.size() + rounded_words_, checked_mul(depth_, columns_));
  }

  void pack(const float* matrix, int64_t row_stride, int64_t column_stride,
            float* memory) const override {
    float* rounded = memory + panels_.size();
    Source by_column{matrix, column_stride};
    if (row_stride != 1) {
      float* transposed = rounded + rounded_words_;
      micro_.transpose({matrix, row_stride}, {transposed, depth_}, depth_, columns_);
      by_column = {transposed, depth_};
    }
    round_rows(by_column, columns_, rounded);
    panels_.pack(rounded, 1, words_, {0, words_}, memory);
  }

  void multiply(Source a, int64_t rows, float* memory, Target y) const override {
    static constexpr std::array<Word, kBlockWords / kQueriesPerBlock> kZeros{};
    static constexpr int64_t kOneSegment = 0;
    float* rounded = memory + panels_.size();
    round_rows(a, rows, rounded);
    alignas(kBufferAlignment) std::array<Word, kBlockWords> sums;
    for (int64_t panel = 0; panel < panels_.count(); ++panel) {
      const SumBlock block{{sums.data(), panels_.pitch(panel)}, {0, rows}, panels_.columns(panel)};
      micro_.quantized->bfloat16_dot->multiply(
          {.x = {reinterpret_cast<const uint8_t*>(rounded), words_ * int64_t{sizeof(Word)}},
           .segments = &kOneSegment,
           .segment_count = 1,
           .words = words_,
           .weights = reinterpret_cast<const Word*>(memory) + panels_.offset(panel),
           .start = kZeros.data(),
           .rows = rows,
           .vectors = block.sums.pitch / micro_.lanes,
           .sums = sums.data()});
      finish_floats(micro_, {.y_pitch = y.pitch}, block, nullptr, y.data);
    }
  }

 private:
  /// Each row of the result is words_ long. An odd one ends in a zero.
  void round_rows(Source x, int64_t rows, float* y) const {
    for (int64_t row = 0; row < rows; ++row, y += words_) {
      y[words_ - 1] = 0;
      micro_.quantized->bfloat16_dot->stage(
          {reinterpret_cast<const uint8_t*>(advanced(x, row).data)}, 1, depth_, 0,
          reinterpret_cast<uint8_t*>(y));
    }
  }

  const MicroKernels& micro_;
  int64_t depth_;
  int64_t columns_;
  int64_t words_;
  Panels panels_;
  int64_t rounded_words_;
};

}  // namespace

Kernel BFloat16Kernels::attention(const AttentionProblem& p, int threads) const {
  const auto has_contiguous_axis = [](const Layout& matrices) {
    return row_stride(matrices) == 1 || matrices.strides.back() == 1;
  };
  if (p.y.shape[p.y.shape.rank() - 2] < kMinQueries || !has_contiguous_axis(p.k) ||
      !has_contiguous_axis(p.v))
    return TunedKernels::attention(p, threads);
  Kernel kernel = tiled_attention(micro(), p, make_attention_operand<BFloat16Operand>, threads);
  kernel.algorithm = "bfloat16 tiled";
  return kernel;
}

}  // namespace wrenlite::dnn::cpu
