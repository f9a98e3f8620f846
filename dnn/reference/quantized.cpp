#include "dnn/reference/quantized.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "dnn/core/strided_loop.h"

namespace wrenlite::dnn {
namespace {

/// y = convert(x, scale, zero point), for each element.
template <class X, class Y, class Integer, class Convert>
void convert_all(const StridedLoop& loop, const Frame& frame, const Convert& convert) {
  const StridedLoop::Axis run = loop.axis(0);
  loop.for_each_run([&](const StridedLoop::Offsets& at) {
    Y* y = frame.out<Y>(0) + at[0];
    const X* x = frame.in<X>(0) + at[1];
    const float* scale = frame.in<float>(1) + at[2];
    const Integer* zero_point = frame.in<Integer>(2) + at[3];
    const auto [y_step, x_step, scale_step, zero_step] = run.strides;
    for (int64_t i = 0, count = run.extent; i < count; ++i) {
      y[i * y_step] = convert(x[i * x_step], scale[i * scale_step], zero_point[i * zero_step]);
    }
  });
}

template <class T>
void quantize_loop(const StridedLoop& loop, Ties ties, const Frame& frame) {
  convert_all<float, T, T>(loop, frame, [ties](float x, float scale, T zero_point) {
    constexpr double kLowest = std::numeric_limits<T>::lowest();
    constexpr double kHighest = std::numeric_limits<T>::max();
    // Adding this pushes the fraction out of a double, rounding to even without a library call.
    constexpr double kShift = 0x1.8p52;
    const double steps = x / scale;
    const double whole = ties == Ties::to_even ? steps + kShift - kShift : std::round(steps);
    return static_cast<T>(std::min(std::max(kLowest, whole + zero_point), kHighest));
  });
}

template <class T>
void dequantize_loop(const StridedLoop& loop, const Frame& frame) {
  convert_all<T, float, T>(loop, frame, [](T x, float scale, T zero_point) {
    return static_cast<float>(int64_t{x} - zero_point) * scale;
  });
}

template <class Visitor>
auto visit_quantized(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::i8: return visitor.template operator()<int8_t>();
    case DType::u8: return visitor.template operator()<uint8_t>();
    case DType::i16: return visitor.template operator()<int16_t>();
    case DType::u16: return visitor.template operator()<uint16_t>();
    default: return visitor.template operator()<int32_t>();
  }
}

int32_t dot(const int16_t* a, const int16_t* b, int64_t length, int32_t start) {
  auto sum = static_cast<uint32_t>(start);
  // Compilers vectorise a loop at -O2 only if it needs no remainder.
  const int64_t whole = length & -8;
  for (int64_t i = 0; i < whole; ++i) sum += a[i] * b[i];
  for (int64_t i = whole; i < length; ++i) sum += a[i] * b[i];
  return static_cast<int32_t>(sum);
}

/// Copies the window of an output pixel to `patch` {groups, taps, group's channels}.
void gather_patch(const ConvProblem& p, const int16_t* x, int64_t pixel, int16_t* patch) {
  const auto& [depth, height, width] = p.window;
  const int64_t channels = p.group_inputs();
  const int64_t group_size = p.window.taps() * channels;
  const int64_t image = pixel / p.window.output_pixels();
  const int64_t row = pixel / width.output;
  for (int64_t kz = 0; kz < depth.kernel; ++kz) {
    const int64_t z = depth.source(row / height.output % depth.output, kz);
    for (int64_t ky = 0; ky < height.kernel; ++ky) {
      const int64_t y = height.source(row % height.output, ky);
      for (int64_t kx = 0; kx < width.kernel; ++kx, patch += channels) {
        const int64_t column = width.source(pixel % width.output, kx);
        const bool is_inside = depth.is_inside(z) && height.is_inside(y) && width.is_inside(column);
        const int64_t source =
            ((image * depth.input + z) * height.input + y) * width.input + column;
        const int16_t* from = is_inside ? x + source * p.x_pitch : nullptr;
        for (int64_t g = 0; g < p.groups; ++g) {
          for (int64_t c = 0; c < channels; ++c) {
            patch[g * group_size + c] = is_inside ? from[g * channels + c] : int16_t{0};
          }
        }
      }
    }
  }
}

}  // namespace

Kernel quantize(const QuantizeProblem& p, Ties ties) {
  const auto run = visit_quantized(p.y.dtype, []<class T>() { return &quantize_loop<T>; });
  const StridedLoop loop{p.y, p.x, p.scale, p.zero_point};
  return {[=](const Frame& frame) { run(loop, ties, frame); }};
}

Kernel dequantize(const QuantizeProblem& p) {
  const auto run = visit_quantized(p.x.dtype, []<class T>() { return &dequantize_loop<T>; });
  const StridedLoop loop{p.y, p.x, p.scale, p.zero_point};
  return {[=](const Frame& frame) { run(loop, frame); }};
}

Kernel integer_conv(const ConvProblem& p, int threads) {
  const int64_t length = p.window.taps() * p.group_inputs();
  const int64_t patch_bytes = round_up(checked_mul(2 * length, p.groups), kBufferAlignment);
  const bool is_pointwise =
      p.window.taps() == 1 && p.window.input_pixels() == p.window.output_pixels() &&
      p.window.depth.stride * p.window.height.stride * p.window.width.stride == 1;
  const auto run = [=](const Frame& frame) {
    const int16_t* x = frame.in<int16_t>(0);
    const int32_t* bias = frame.in<int32_t>(2);
    frame.pool->parallel_for(p.batch * p.window.output_pixels(), [&](int64_t pixel, int thread) {
      auto* gathered = reinterpret_cast<int16_t*>(frame.scratch + thread * patch_bytes);
      if (!is_pointwise) gather_patch(p, x, pixel, gathered);
      const int16_t* patch = is_pointwise ? x + pixel * p.x_pitch : gathered;
      const int16_t* weights = frame.in<int16_t>(1);
      int32_t* y = frame.out<int32_t>(0) + pixel * p.y_pitch;
      for (int64_t o = 0, outputs = p.group_outputs(); o < p.out_channels; patch += length) {
        for (const int64_t end = o + outputs; o < end; ++o) {
          y[o] = dot(patch, weights + o * length, length, bias != nullptr ? bias[o] : 0);
        }
      }
    });
  };
  return {run, "reference", checked_mul(threads, patch_bytes)};
}

Kernel integer_matmul(const MatMulProblem& p) {
  const StridedLoop batches{batch_layout(p.y), batch_layout(p.a), batch_layout(p.b)};
  return {[=](const Frame& frame) {
    batches.for_each(0, 0, batches.count(0), [&](const StridedLoop::Offsets& at) {
      // Each task keeps a few columns of b in the cache while the rows of a pass by.
      constexpr int64_t kColumns = 16;
      frame.pool->parallel_for(ceil_div(p.n(), kColumns), [&](int64_t task, int) {
        const int16_t* b = frame.in<int16_t>(1) + at[2];
        const int64_t end = std::min(p.n(), (task + 1) * kColumns);
        for (int64_t i = 0; i < p.m(); ++i) {
          const int16_t* a = frame.in<int16_t>(0) + at[1] + i * row_stride(p.a);
          int32_t* y = frame.out<int32_t>(0) + at[0] + i * row_stride(p.y);
          for (int64_t j = task * kColumns; j < end; ++j) {
            y[j] = dot(a, b + j * p.b.strides.back(), p.k(), 0);
          }
        }
      });
    });
  }};
}

}  // namespace wrenlite::dnn
