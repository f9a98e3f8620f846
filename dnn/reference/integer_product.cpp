// Both operands are widened to int16, which every processor multiplies and sums exactly. The
// filters keep their zero points, so that constant ones are widened once whatever those are; the
// sum of x * (w - zero) is then that of x * w, less zero times that of x.

#include "dnn/reference/integer_product.h"

#include <algorithm>
#include <numeric>

#include "dnn/core/strided_loop.h"

namespace wrenlite::dnn {
namespace {

int zero_point(const IntegerOperand& operand, const void* values, int64_t index) {
  if (values == nullptr) return 0;
  const uint8_t byte =
      static_cast<const uint8_t*>(values)[operand.has_many_zero_points ? index : 0];
  return operand.is_signed ? static_cast<int8_t>(byte) : byte;
}

/// Writes x - zero to every `step`th place.
void centre(const IntegerOperand& operand, const uint8_t* x, int64_t count, int zero, int16_t* y,
            int64_t step = 1) {
  // Flipping the top bit turns an int8 into a uint8 that is 128 larger.
  const int flip = operand.is_signed ? 128 : 0;
  for (int64_t i = 0; i < count; ++i)
    y[i * step] = static_cast<int16_t>((x[i] ^ flip) - flip - zero);
}

/// The weights as int16, each filter contiguous: made once if they are constant, else in each run.
class Filters {
 public:
  Filters(const Layout& given, const AxisOrder& order, const Tensor& constant,
          const Kernels& kernels)
      : widened_(Layout::dense({DType::i16, given.shape}, order)) {
    if (widened_.bytes() > 0) widen_ = kernels.copy({given, widened_});
    if (!constant) return;
    ready_ = constant.derived(fmt::format("int16 {} {}", given.shape, order), [&] {
      Buffer buffer(widened_.bytes());
      ThreadPool this_thread;
      widen(constant.data(), buffer.data(), this_thread);
      return buffer;
    });
  }

  const Layout& layout() const { return widened_; }
  /// At the start of the frame's scratch memory.
  int64_t scratch_bytes() const {
    return ready_ ? 0 : round_up(widened_.bytes(), kBufferAlignment);
  }

  const int16_t* get(const Frame& frame) const {
    if (ready_) return ready_->as<int16_t>();
    widen(frame.inputs[kFilters], frame.scratch, *frame.pool);
    return reinterpret_cast<const int16_t*>(frame.scratch);
  }

 private:
  void widen(const void* source, void* target, ThreadPool& pool) const {
    if (widen_.run) widen_.run({&source, &target, nullptr, &pool});
  }

  Layout widened_;
  Kernel widen_;
  std::shared_ptr<const Buffer> ready_;
};

/// The products of one patch with kCount consecutive filters.
template <int kCount>
void dot_products(const int16_t* patch, const int16_t* filters, int64_t length, uint32_t* y) {
  std::array<uint32_t, kCount> sums{};
  // Compilers vectorise a loop at -O2 only if it needs no remainder.
  const int64_t whole = length & -8;
  for (int64_t i = 0; i < whole; ++i) {
#pragma GCC unroll 4
    for (int f = 0; f < kCount; ++f) sums[f] += patch[i] * filters[f * length + i];
  }
  for (int f = 0; f < kCount; ++f) {
    y[f] = std::inner_product(patch + whole, patch + length, filters + f * length + whole, sums[f]);
  }
}

/// Some entries of one row of the result.
void multiply_patch(const Frame& frame, const IntegerOperand& operand, const int16_t* patch,
                    const int16_t* filters, int64_t length, IndexRange outputs, uint32_t* y) {
  int64_t o = outputs.begin;
  for (; o + 4 <= outputs.end; o += 4) dot_products<4>(patch, filters + o * length, length, y + o);
  for (; o < outputs.end; ++o) dot_products<1>(patch, filters + o * length, length, y + o);

  const uint32_t* bias = frame.in<uint32_t>(kIntegerBias);
  std::optional<uint32_t> patch_sum;
  for (o = outputs.begin; o < outputs.end; ++o) {
    if (bias != nullptr) y[o] += bias[o];
    const int zero = zero_point(operand, frame.inputs[kFiltersZeroPoint], o);
    if (zero == 0) continue;
    if (!patch_sum) patch_sum = std::accumulate(patch, patch + length, uint32_t{0});
    y[o] -= zero * *patch_sum;
  }
}

/// Writes the window of an output pixel, centred, to `patch` {in_channels, taps}.
void gather_patch(const ConvProblem& p, const IntegerOperand& operand, const Frame& frame,
                  int64_t pixel, int16_t* patch) {
  const auto& [depth, height, width] = p.window;
  const int zero = zero_point(operand, frame.inputs[kIntegersZeroPoint], 0);
  const int64_t taps = p.window.taps();
  const int64_t row = pixel / width.output;
  const int64_t image = row / height.output / depth.output;
  for (int64_t kz = 0; kz < depth.kernel; ++kz) {
    const int64_t z = depth.source(row / height.output % depth.output, kz);
    for (int64_t ky = 0; ky < height.kernel; ++ky) {
      const int64_t y = height.source(row % height.output, ky);
      for (int64_t kx = 0; kx < width.kernel; ++kx, ++patch) {
        const int64_t x = width.source(pixel % width.output, kx);
        if (depth.is_inside(z) && height.is_inside(y) && width.is_inside(x)) {
          const int64_t source = ((image * depth.input + z) * height.input + y) * width.input + x;
          centre(operand, frame.in<uint8_t>(kIntegers) + source * p.x_pitch, p.in_channels, zero,
                 patch, taps);
        } else {
          for (int64_t c = 0; c < p.in_channels; ++c) patch[c * taps] = 0;
        }
      }
    }
  }
}

}  // namespace

Kernel integer_conv(const ConvProblem& p, IntegerOperand x, IntegerOperand weights,
                    const Kernels& kernels, int threads) {
  const int64_t length = p.group_inputs() * p.window.taps();
  const TensorType matrix{weights.is_signed ? DType::i8 : DType::u8, {p.out_channels, length}};
  const Filters filters(Layout::dense(matrix), row_major(2), p.constant_weights, kernels);
  const int64_t patch_bytes = round_up(2 * length * p.groups, kBufferAlignment);
  const auto run = [=](const Frame& frame) {
    const int16_t* widened = filters.get(frame);
    std::byte* patches = frame.scratch + filters.scratch_bytes();
    frame.pool->parallel_for(p.batch * p.window.output_pixels(), [&](int64_t pixel, int thread) {
      auto* patch = reinterpret_cast<int16_t*>(patches + thread * patch_bytes);
      gather_patch(p, x, frame, pixel, patch);
      for (int64_t g = 0, outputs = p.group_outputs(); g < p.groups; ++g) {
        multiply_patch(frame, weights, patch + g * length, widened, length,
                       {g * outputs, (g + 1) * outputs},
                       frame.out<uint32_t>(0) + pixel * p.y_pitch);
      }
    });
  };
  return {run, "int16", filters.scratch_bytes() + threads * patch_bytes};
}

Kernel integer_matmul(const MatMulProblem& p, IntegerOperand a, IntegerOperand b,
                      const Kernels& kernels) {
  const int rank = p.b.shape.rank();
  AxisOrder by_column = row_major(rank);
  std::swap(by_column[rank - 2], by_column[rank - 1]);
  const Filters filters(p.b, by_column, p.constant_b, kernels);
  const StridedLoop batches{batch_layout(p.y), batch_layout(p.a), batch_layout(filters.layout())};
  const auto run = [=, m = p.m(), n = p.n(), k = p.k()](const Frame& frame) {
    const int16_t* widened = filters.get(frame);
    auto* rows = reinterpret_cast<int16_t*>(frame.scratch + filters.scratch_bytes());
    batches.for_each(0, 0, batches.count(0), [&](const StridedLoop::Offsets& at) {
      for (int64_t i = 0; i < m; ++i) {
        const int zero = zero_point(a, frame.inputs[kIntegersZeroPoint], i);
        centre(a, frame.in<uint8_t>(kIntegers) + at[1] + i * k, k, zero, rows + i * k);
      }
      // Each task keeps some columns of b in the cache while the rows of a pass by.
      constexpr int64_t kColumns = 64;
      frame.pool->parallel_for(ceil_div(n, kColumns), [&](int64_t task, int) {
        const IndexRange columns{task * kColumns, std::min(n, (task + 1) * kColumns)};
        for (int64_t i = 0; i < m; ++i) {
          multiply_patch(frame, b, rows + i * k, widened + at[2], k, columns,
                         frame.out<uint32_t>(0) + at[0] + i * n);
        }
      });
    });
  };
  return {run, "int16", filters.scratch_bytes() + 2 * p.m() * p.k()};
}

}  // namespace wrenlite::dnn
