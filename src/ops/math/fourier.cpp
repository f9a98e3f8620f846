#include "ops/math/fourier.h"

#include <algorithm>
#include <cmath>

#include "dnn/core/budget.h"
#include "dnn/core/math_kernels.h"
#include "ops/operator_kit.h"
#include "ops/shape/pad.h"

namespace wrenlite::ops {
namespace {

// Tables of about these sizes are made while planning.
constexpr int64_t kMaxLength = 1 << 24;
constexpr int64_t kMaxFilterEntries = 1 << 26;

/// Cuts or pads a signal {..., samples, parts} to {..., length, 2}.
Var fitted(Var x, int64_t length) {
  Builder& builder = x.builder();
  const Shape shape = x.shape();
  const Dims pads = {0, 0, length - shape[shape.rank() - 2], 2 - shape.back()};
  return builder.add(Pad{}, {x, ints(builder, pads), {}, ints(builder, {-2, -1})});
}

/// The spectrum of a real signal, from its first half: the rest is that mirrored and conjugated.
Var mirrored(Var half, int64_t length) {
  const Var conjugation = half.builder().constant(Tensor::of<double>({2}, {1, -1}));
  return concat({half, slice(half, -2, (length - 1) / 2, 0, -1) * conjugation}, -2);
}

}  // namespace

std::vector<Var> Dft::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  const int axis = x.shape().resolve_axis(context.value(2).to_int());
  require(axis < x.rank() - 1 && (x.shape().back() == 1 || x.shape().back() == 2),
          "{} is not a real or complex signal along axis {}", x.shape(), axis);
  require(inverse || !one_sided || x.shape().back() == 1,
          "a complex signal has no one-sided spectrum");
  const bool to_real = inverse && one_sided;
  int64_t length = to_real ? 2 * (x.shape()[axis] - 1) : x.shape()[axis];
  if (context.has_input(1)) length = context.value(1).to_int();
  require(length >= 1 && length <= kMaxLength, "the length {} is not from 1 to {}", length,
          kMaxLength);

  Dims swap = Dims::iota(x.rank());
  std::swap(swap[axis], swap[x.rank() - 2]);
  Var y = transpose(cast(x, DType::f64), swap);
  y = to_real ? mirrored(fitted(y, length / 2 + 1), length) : fitted(y, length);
  y = context.builder().add(ComplexFft{inverse}, {y});
  if (one_sided) y = inverse ? slice(y, -1, 0, 1) : slice(y, -2, 0, length / 2 + 1);
  return {transpose(cast_like(inverse ? y / length : y, x), swap)};
}

void ComplexFft::infer(InferContext& context) const {
  const Shape x = context.input(0, DType::f64).shape;
  require(x.rank() >= 2 && x.back() == 2 && x[x.rank() - 2] <= kMaxLength, "cannot transform {}",
          x);
  context.set_output(0, context.input(0));
}

dnn::Kernel ComplexFft::bind(const BindContext& context) const {
  const Shape& x = context.input(0).shape;
  const AxisSplit split = split_axes(x, x.rank() - 2, x.rank() - 1);
  return context.kernels().math().fourier({split.outer, split.length, inverse}, context.threads());
}

std::vector<Var> MelFilters::expand(const ExpandContext& context) const {
  const int64_t filters = context.value(0).to_int();
  const int64_t length = context.value(1).to_int();
  const int64_t bins = length / 2 + 1;
  require(filters > 0 && length > 0 && filters <= kMaxFilterEntries / bins,
          "cannot make {} filters for a length of {}", filters, length);
  const double rate = context.value(2).to_double();
  const double lowest = std::log1p(context.value(3).to_double() / 700);
  const double step = (std::log1p(context.value(4).to_double() / 700) - lowest) / (filters + 2);
  const auto bin_of = [&](int64_t point) {
    const double bin = std::floor((length + 1) * 700 * std::expm1(lowest + point * step) / rate);
    require(bin >= 0 && bin < bins, "the frequencies are outside the spectrum");
    return static_cast<int64_t>(bin);
  };

  require_room_for(bins * filters * element_bytes(DType::f64));
  std::vector<double> weights(bins * filters);
  for (int64_t filter = 0; filter < filters; ++filter) {
    const int64_t peak = bin_of(filter + 1);
    const double below = peak - bin_of(filter);
    const double above = bin_of(filter + 2) - peak;
    for (int64_t bin = bin_of(filter) + 1; bin < peak + above; ++bin) {
      weights[bin * filters + filter] = 1 - std::abs(bin - peak) / (bin < peak ? below : above);
    }
    weights[peak * filters + filter] = 1;
  }
  return {context.builder().constant(Tensor::of({bins, filters}, weights))};
}

}  // namespace wrenlite::ops
