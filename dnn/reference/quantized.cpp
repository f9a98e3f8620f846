#include "dnn/core/quantized.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "dnn/core/selection.h"
#include "dnn/core/strided_loop.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/kernels.h"
#include "dnn/reference/quantized_kernels.h"
#include "dnn/reference/rounding.h"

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
    // Adding this pushes the fraction out of a double, rounding to even without a library call.
    constexpr double kShift = 0x1.8p52;
    constexpr double kFar = 0x1p40;
    const double steps = std::min(std::max<double>(-kFar, x / scale), kFar);
    const double whole = ties == Ties::to_even ? steps + kShift - kShift : std::round(steps);
    // Saturation is common after a ReLU. On integers it needs no branch.
    const int64_t y =
        std::max<int64_t>(static_cast<int64_t>(whole) + zero_point, std::numeric_limits<T>::min());
    return static_cast<T>(std::min<int64_t>(y, std::numeric_limits<T>::max()));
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

}  // namespace

const QuantizedKernels& ReferenceKernels::quantized() const {
  static const auto* const kernels = new ReferenceQuantizedKernels;
  return *kernels;
}

void write_byte_range(float lowest, float highest, const Frame& frame) {
  const Encoding encoding = encoding_of_range(lowest, highest);
  *frame.out<float>(0) = encoding.scale;
  *frame.out<uint8_t>(1) = static_cast<uint8_t>(encoding.zero_point);
}

Kernel ReferenceQuantizedKernels::byte_range(const ByteRangeProblem& p) const {
  require_selected<"operator", "DynamicQuantize">();
  return {[p](const Frame& frame) {
    float lowest = 0;
    float highest = 0;
    for (const float x : std::span(frame.in<float>(0), p.count)) {
      lowest = formula::minimum(lowest, x);
      highest = formula::maximum(highest, x);
    }
    write_byte_range(lowest, highest, frame);
  }};
}

Kernel ReferenceQuantizedKernels::quantize(const QuantizeProblem& p) const {
  require_selected<"feature", "integers">();
  const auto run = visit_quantized(p.y.dtype, []<class T>() { return &quantize_loop<T>; });
  const StridedLoop loop{p.y, p.x, p.scale, p.zero_point};
  return {[=, ties = p.ties](const Frame& frame) { run(loop, ties, frame); }};
}

Kernel ReferenceQuantizedKernels::dequantize(const QuantizeProblem& p) const {
  require_selected<"feature", "integers">();
  const auto run = visit_quantized(p.x.dtype, []<class T>() { return &dequantize_loop<T>; });
  const StridedLoop loop{p.y, p.x, p.scale, p.zero_point};
  return {[=](const Frame& frame) { run(loop, frame); }};
}

}  // namespace wrenlite::dnn
