#include "ops/shape/range.h"

#include <cmath>

#include "ops/operator_kit.h"
#include "ops/reduction/cumsum.h"

namespace wrenlite::ops {
namespace {

/// Unsigned, because the distance between two int64 values may not fit one.
double count_integers(int64_t start, int64_t limit, int64_t step) {
  if (step > 0 ? limit <= start : limit >= start) return 0;
  const auto distance = [&](uint64_t from, uint64_t to) {
    return step > 0 ? to - from : from - to;
  };
  const uint64_t steps = (distance(start, limit) - 1) / distance(0, step);
  return static_cast<double>(steps) + 1;
}

}  // namespace

Var iota(Builder& builder, int64_t count, int rank) {
  const Var zero = builder.constant(Tensor::scalar(int64_t{0}));
  const Var counts =
      builder.add(CumSum{.exclusive = true}, {broadcast_to(zero + 1, {count}), zero});
  Shape shape = Dims::filled(rank, 1);
  shape[0] = count;
  return reshape(counts, shape);
}

std::vector<Var> Range::expand(const ExpandContext& context) const {
  const Tensor start = context.value(0);
  const Tensor limit = context.value(1);
  const Tensor step = context.value(2);
  require(step.to_double() != 0, "the step cannot be 0");
  const bool of_floats = is_float(start.dtype());
  const double count = of_floats
                           ? std::ceil((limit.to_double() - start.to_double()) / step.to_double())
                           : count_integers(start.to_int(), limit.to_int(), step.to_int());
  require(count < 0x1p53, "the range is too long");

  const DType wide = of_floats ? DType::f64 : DType::i64;
  const auto bound = [&](size_t index) { return cast(reshape(context.input(index), {}), wide); };
  const Var steps = iota(context.builder(), count > 0 ? static_cast<int64_t>(count) : 0);
  return {cast(cast(steps, wide) * bound(2) + bound(0), start.dtype())};
}

}  // namespace wrenlite::ops
