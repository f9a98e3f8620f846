#include "dnn/reference/weight_only.h"
#include "dnn/core/decoding.h"

#include <algorithm>

#include "dnn/core/budget.h"
#include "dnn/core/indexing.h"
#include "dnn/core/selection.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/quantized_kernels.h"

namespace wrenlite::dnn {
namespace {

/// A row of `a` after the prologue, as InputBlocks hold it.
void round_row(const WeightOnlyProblem& p, const Frame& frame, int64_t row, float* y) {
  using enum WeightOnlyProblem::Prologue;
  const float* a = frame.in<float>(0) + row * p.a_pitch;
  const float* factors = p.prologue == none ? nullptr : frame.in<float>(6) + row * p.gate_pitch;
  double squares = 0;
  for (int64_t k = 0; k < p.b.depth; ++k) squares += double{a[k]} * a[k];
  const double norm =
      p.prologue == normalize ? std::sqrt(squares / double(p.b.depth) + p.epsilon) : 1;
  for (int64_t k = 0; k < p.b.depth; ++k)
    y[k] = static_cast<float>(a[k] / norm * (factors != nullptr ? factors[k] : 1));

  for (float* block = y; block < y + p.b.depth; block += InputBlock::kSize) {
    float largest = 0;
    for (int i = 0; i < InputBlock::kSize; ++i)
      largest = formula::maximum(largest, std::fabs(block[i]));
    const float scale = largest / InputBlock::kLargest;
    const float factor = scale >= InputBlock::kLeastScale ? 1 / scale : 0;
    for (int i = 0; i < InputBlock::kSize; ++i)
      block[i] = std::nearbyint(block[i] * factor) * scale;
  }
}

}  // namespace

void decode_column(const CodedMatrix& matrix, const CodedData& data, int64_t column, float* to) {
  const uint32_t* word = data.codes + matrix.word_index(0, column);
  const uint32_t mask = (1U << matrix.bits) - 1;
  for (int64_t block = 0, k = 0; k < matrix.depth; ++block) {
    const int64_t entry = matrix.block_index(block, column);
    auto zero_point = static_cast<float>(matrix.middle_code());
    if (data.zero_points != nullptr) zero_point = data.zero_points[entry];
    if (data.real_zero_points != nullptr) zero_point = data.real_zero_points[entry];
    const int64_t end = k + std::min(matrix.block_size, matrix.depth - k);
    for (; k < end; word += CodedMatrix::kStrip) {
      for (int64_t shift = 0; shift < 32 && k < end; shift += matrix.bits) {
        to[k++] = (static_cast<float>(*word >> shift & mask) - zero_point) * data.scales[entry];
      }
    }
  }
}

Kernel ReferenceQuantizedKernels::weight_only_matmul(const WeightOnlyProblem& p, int) const {
  require_selected<"feature", "integers">();
  const auto run = [p](const Frame& frame) {
    const CodedData data =
        CodedData::of(frame.inputs[1], frame.inputs[4], frame.inputs[5], p.has_real_zero_points);
    const auto* bias = frame.in<float>(2);
    const auto* residual = frame.in<float>(3);
    auto* weights = reinterpret_cast<float*>(frame.scratch);
    float* rounded = weights + p.b.depth;
    for (int64_t row = 0; p.quantizes_a && row < p.rows; ++row)
      round_row(p, frame, row, rounded + row * p.b.depth);
    for (int64_t column = 0; column < p.b.columns; ++column) {
      checkpoint();
      decode_column(p.b, data, column, weights);
      for (int64_t row = 0; row < p.rows; ++row) {
        const float* a =
            p.quantizes_a ? rounded + row * p.b.depth : frame.in<float>(0) + row * p.a_pitch;
        double sum = 0;
        for (int64_t k = 0; k < p.b.depth; ++k) sum += double{a[k]} * weights[k];
        if (bias != nullptr) sum += bias[column];
        if (residual != nullptr) sum += residual[row * p.residual_pitch + column];
        frame.out<float>(0)[row * p.y_pitch + column] =
            static_cast<float>(formula::activate(p.activation, sum));
      }
    }
  };
  return {.run = run,
          .scratch_bytes =
              checked_mul(checked_mul(p.b.depth, p.quantizes_a ? 1 + p.rows : 1), sizeof(float))};
}

Kernel ReferenceQuantizedKernels::weight_only_gather(const WeightOnlyGatherProblem& p) const {
  require_selected<"operator", "WeightOnlyGather">();
  const auto run = [p](const Frame& frame) {
    const CodedData data =
        CodedData::of(frame.inputs[1], frame.inputs[2], frame.inputs[3], p.has_real_zero_points);
    for (int64_t i = 0; i < p.count; ++i) {
      decode_column(p.table, data, checked_index(frame.in<int64_t>(0)[i], p.table.columns),
                    frame.out<float>(0) + i * p.table.depth);
    }
  };
  return {run, "gather"};
}

Kernel ReferenceQuantizedKernels::unpack_bits(const UnpackBitsProblem& p) const {
  require_selected<"operator", "UnpackBits">();
  return {[p](const Frame& frame) {
    const int mask = (1 << p.bits) - 1;
    const int sign = p.is_signed ? 1 << (p.bits - 1) : 0;
    auto* y = frame.out<uint8_t>(0);
    for (int64_t row = 0, length = p.length; row < p.rows; ++row) {
      int64_t bit = row * (length + p.row_padding) * p.bits;
      for (int64_t i = 0; i < length; ++i, bit += p.bits) {
        const int code = frame.in<uint8_t>(0)[bit >> 3] >> (bit & 7) & mask;
        *y++ = static_cast<uint8_t>((code ^ sign) - sign);
      }
    }
  }};
}

}  // namespace wrenlite::dnn
