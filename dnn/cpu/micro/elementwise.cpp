#include "dnn/cpu/micro/elements/loops.h"
#include "dnn/cpu/micro/loops.h"
#include "dnn/cpu/micro/math.h"
#include "dnn/reference/formulas.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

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

/// Without SSE4, Highway's rounding drops the sign of 0.
HWY_INLINE Vec with_sign_of(Vec x, Vec rounded) { return hn::CopySign(rounded, x); }

HWY_NOINLINE void activate_vectors(const Activation& activation, Source x, Target y, int64_t rows,
                                   int64_t columns) {
  const Vec alpha = splat(activation.alpha);
  const Vec beta = splat(activation.beta);
  const auto apply = [&](const auto& function)
                         WRENLITE_INLINE_LAMBDA { map_vectors(x, y, rows, columns, function); };
  const auto hard_sigmoid = [=](Vec v) {
    return clamp(hn::MulAdd(v, alpha, beta), zero(), splat(1));
  };
  switch (activation.function) {
    case UnaryFunction::identity: return apply([](Vec v) { return v; });
    case UnaryFunction::abs: return apply([](Vec v) { return hn::Abs(v); });
    case UnaryFunction::neg: return apply([](Vec v) { return hn::Neg(v); });
    case UnaryFunction::square: return apply([](Vec v) { return v * v; });
    case UnaryFunction::relu: return apply([](Vec v) { return at_least(v, zero()); });
    case UnaryFunction::ceil: return apply([](Vec v) { return with_sign_of(v, hn::Ceil(v)); });
    case UnaryFunction::floor: return apply([](Vec v) { return with_sign_of(v, hn::Floor(v)); });
    case UnaryFunction::round_even:
      return apply([](Vec v) { return with_sign_of(v, hn::Round(v)); });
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
  if (kElementLoops.rare_unary != nullptr)
    return kElementLoops.rare_unary(activation, x, y, rows, columns);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < columns; ++i) {
      y.data[row * y.pitch + i] =
          static_cast<float>(formula::activate(activation, x.data[row * x.pitch + i]));
    }
  }
}

}  // namespace

void unary(const Activation& activation, Source x, Target y, int64_t rows, int64_t columns) {
  if (x.pitch == columns && y.pitch == columns) {
    columns *= rows;
    rows = 1;
  }
  const int64_t whole = columns - columns % kLanes;
  if (whole > 0 && rows > 0) activate_vectors(activation, x, y, rows, whole);
  if (whole == columns) return;

  // The ends of the rows go through the stack, so that each function is compiled only once.
  constexpr int64_t kBatch = 16;
  const Partial rest(columns - whole);
  HWY_ALIGN float ends[kBatch * kLanes];
  for (int64_t first = 0; first < rows; first += kBatch) {
    const int64_t count = least(kBatch, rows - first);
    for (int64_t i = 0; i < count; ++i)
      hn::Store(rest.load(x.data + (first + i) * x.pitch + whole), kTag, ends + i * kLanes);
    if (activation.function != UnaryFunction::identity)
      activate_vectors(activation, {ends}, {ends}, 1, count * kLanes);
    for (int64_t i = 0; i < count; ++i)
      rest.store(hn::Load(kTag, ends + i * kLanes), y.data + (first + i) * y.pitch + whole);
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
    case BinaryFunction::floor_div:
      binary(BinaryFunction::div, a, b, y, rows, columns);
      return unary({UnaryFunction::floor}, {y.data, y.pitch}, y, rows, columns);
    case BinaryFunction::min: return apply([](Vec u, Vec v) { return minimum(u, v); });
    case BinaryFunction::max: return apply([](Vec u, Vec v) { return maximum(u, v); });
    case BinaryFunction::prelu: return apply([](Vec u, Vec v) { return leaky(u, v); });
    default: break;
  }
  if (kElementLoops.rare_binary != nullptr)
    return kElementLoops.rare_binary(function, a, b, y, rows, columns);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < columns; ++i) {
      y.data[row * y.pitch + i] = static_cast<float>(
          formula::combine(function, a.data[row * a.pitch + (a.is_repeated ? 0 : i)],
                           b.data[row * b.pitch + (b.is_repeated ? 0 : i)]));
    }
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
