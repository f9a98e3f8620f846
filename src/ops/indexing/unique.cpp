#include "ops/indexing/unique.h"

#include <algorithm>
#include <numeric>

#include "ops/elementwise/arithmetic.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

/// int64 values that are ordered as those of x are.
Var sort_keys(Var x) {
  const auto constant = [&](int64_t value) { return x.builder().constant(Tensor::scalar(value)); };
  if (x.dtype() == DType::u64)
    return binary(BinaryFunction::bit_xor, cast(x, DType::i64), constant(INT64_MIN));
  if (!is_float(x.dtype())) return cast(x, DType::i64);
  const Var magnitude =
      x.builder().add(BitCast{DType::i64}, {unary(UnaryFunction::abs, cast(x, DType::f64))});
  const Var key = where(binary(BinaryFunction::less, x, scalar_like(x, 0)), -magnitude, magnitude);
  return where(binary(BinaryFunction::equal, x, x), key, constant(INT64_MAX));
}

void find_unique(const dnn::Frame& frame, const AxisSplit& split, bool sorted) {
  const int64_t count = split.length;
  const auto compare = [&](int64_t a, int64_t b) {
    for (int64_t outer = 0; outer < split.outer && split.inner > 0; ++outer) {
      const int64_t* x = frame.in<int64_t>(0) + outer * count * split.inner;
      for (int64_t i = 0; i < split.inner; ++i) {
        const auto order = x[a * split.inner + i] <=> x[b * split.inner + i];
        if (std::is_neq(order)) return order;
      }
    }
    return std::strong_ordering::equal;
  };
  const std::span order(reinterpret_cast<int64_t*>(frame.scratch), count);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    return std::is_eq(compare(a, b)) ? a < b : std::is_lt(compare(a, b));
  });

  // At first each slice is given the index of the first that equals it.
  int64_t* kinds = frame.out<int64_t>(1);
  int64_t distinct = 0;
  for (const int64_t slice : order) {
    if (distinct == 0 || std::is_neq(compare(order[distinct - 1], slice)))
      order[distinct++] = slice;
    kinds[slice] = order[distinct - 1];
  }
  if (!sorted) std::sort(order.begin(), order.begin() + distinct);
  for (const size_t output : {0, 2}) frame.dynamic_out(output).reset({DType::i64, {distinct}});
  const std::span firsts = frame.dynamic_out(0).elements<int64_t>();
  const std::span counts = frame.dynamic_out(2).elements<int64_t>();
  std::copy_n(order.begin(), distinct, firsts.begin());
  std::fill(counts.begin(), counts.end(), 0);
  for (int64_t kind = 0; kind < distinct; ++kind) order[firsts[kind]] = kind;
  for (int64_t& kind : std::span(kinds, count)) ++counts[kind = order[kind]];
}

}  // namespace

std::vector<Var> Unique::expand(const ExpandContext& context) const {
  if (context.input(0).dtype() == DType::i64 && context.output_count() == 3) return {};
  return context.builder().add(*this, {sort_keys(context.input(0))}, 3);
}

void Unique::infer(InferContext& context) const {
  const Shape x = context.input(0).shape;
  context.set_dynamic_output(0);
  context.set_output(1, {DType::i64, {x[x.resolve_axis(axis)]}});
  context.set_dynamic_output(2);
}

dnn::Kernel Unique::bind(const BindContext& context) const {
  const Shape& x = context.input(0).shape;
  const AxisSplit split = split_axes(x, x.resolve_axis(axis), x.resolve_axis(axis) + 1);
  return {.run = [split, in_order = sorted](
                     const dnn::Frame& frame) { find_unique(frame, split, in_order); },
          .scratch_bytes = split.length * element_bytes(DType::i64)};
}

}  // namespace wrenlite::ops
