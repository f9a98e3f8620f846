#include "dnn/cpu/micro/loops.h"
#include "dnn/cpu/micro/math.h"
#include "dnn/reference/formulas.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

template <class Function>
HWY_NOINLINE void map(Source x, Target y, int64_t rows, int64_t columns, const Function function) {
  if (x.pitch == columns && y.pitch == columns) {
    columns *= rows;
    rows = 1;
  }
  for (int64_t row = 0; row < rows; ++row) {
    const float* from = x.data + row * x.pitch;
    float* to = y.data + row * y.pitch;
    for_each_vector(columns, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
      lanes.store(function(lanes.load(from + i)), to + i);
    });
  }
}

template <class Function>
HWY_NOINLINE void map_pairs(BinarySource a, BinarySource b, Target y, int64_t rows, int64_t columns,
                            const Function function) {
  for (int64_t row = 0; row < rows; ++row) {
    const float* left = a.data + row * a.pitch;
    const float* right = b.data + row * b.pitch;
    float* to = y.data + row * y.pitch;
    const Vec first_left = splat(*left);
    const Vec first_right = splat(*right);
    for_each_vector(columns, [&](int64_t i, auto lanes) WRENLITE_INLINE_LAMBDA {
      lanes.store(function(a.is_repeated ? first_left : lanes.load(left + i),
                           b.is_repeated ? first_right : lanes.load(right + i)),
                  to + i);
    });
  }
}

HWY_INLINE Vec leaky(Vec x, Vec slope) { return hn::IfThenElse(x < zero(), x * slope, x); }

}  // namespace

void unary(const Activation& activation, Source x, Target y, int64_t rows, int64_t columns) {
  const Vec alpha = splat(activation.alpha);
  const Vec beta = splat(activation.beta);
  const auto apply = [&](const auto& function) { map(x, y, rows, columns, function); };
  const auto hard_sigmoid = [=](Vec v) {
    return clamp(hn::MulAdd(v, alpha, beta), zero(), splat(1));
  };
  switch (activation.function) {
    case UnaryFunction::identity: return apply([](Vec v) { return v; });
    case UnaryFunction::abs: return apply([](Vec v) { return hn::Abs(v); });
    case UnaryFunction::neg: return apply([](Vec v) { return hn::Neg(v); });
    case UnaryFunction::square: return apply([](Vec v) { return v * v; });
    case UnaryFunction::relu: return apply([](Vec v) { return at_least(v, zero()); });
    case UnaryFunction::ceil: return apply([](Vec v) { return hn::Ceil(v); });
    case UnaryFunction::floor: return apply([](Vec v) { return hn::Floor(v); });
    case UnaryFunction::round_even: return apply([](Vec v) { return hn::Round(v); });
    case UnaryFunction::sqrt: return apply([](Vec v) { return hn::Sqrt(v); });
    case UnaryFunction::reciprocal: return apply([](Vec v) { return splat(1) / v; });
    case UnaryFunction::exp: return apply([](Vec v) { return exp(v); });
    case UnaryFunction::tanh: return apply([](Vec v) { return tanh(v); });
    case UnaryFunction::erf: return apply([](Vec v) { return erf(v); });
    case UnaryFunction::sigmoid: return apply([](Vec v) { return times_sigmoid(splat(1), v); });
    case UnaryFunction::clip: return apply([=](Vec v) { return clamp(v, alpha, beta); });
    case UnaryFunction::leaky_relu: return apply([=](Vec v) { return leaky(v, alpha); });
    case UnaryFunction::elu:
      return apply([=](Vec v) {
        return beta *
               hn::IfThenElse(v < zero(), alpha * expm1_in_range(clamp(v, splat(-80), zero())), v);
      });
    case UnaryFunction::hard_sigmoid: return apply(hard_sigmoid);
    case UnaryFunction::hard_swish: return apply([=](Vec v) { return v * hard_sigmoid(v); });
    case UnaryFunction::silu: return apply([](Vec v) { return times_sigmoid(v, v); });
    case UnaryFunction::gelu: return apply([](Vec v) { return gelu(v); });
    case UnaryFunction::gelu_tanh: return apply([](Vec v) { return gelu_tanh(v); });
    default: break;
  }
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < columns; ++i) {
      y.data[row * y.pitch + i] =
          static_cast<float>(formula::activate(activation, x.data[row * x.pitch + i]));
    }
  }
}

void binary(BinaryFunction function, BinarySource a, BinarySource b, Target y, int64_t rows,
            int64_t columns) {
  const auto apply = [&](const auto& combine) { map_pairs(a, b, y, rows, columns, combine); };
  switch (function) {
    case BinaryFunction::add: return apply([](Vec u, Vec v) { return u + v; });
    case BinaryFunction::sub: return apply([](Vec u, Vec v) { return u - v; });
    case BinaryFunction::mul: return apply([](Vec u, Vec v) { return u * v; });
    case BinaryFunction::div: return apply([](Vec u, Vec v) { return u / v; });
    case BinaryFunction::min: return apply([](Vec u, Vec v) { return minimum(u, v); });
    case BinaryFunction::max: return apply([](Vec u, Vec v) { return maximum(u, v); });
    default: return apply([](Vec u, Vec v) { return leaky(u, v); });
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
