#include "ops/reduction/ranking.h"

#include "dnn/core/ranking.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

AxisSplit split_of_input(const BindContext& context, int64_t axis) {
  return context.input(0).split_in_memory(context.input(0).shape.resolve_axis(axis));
}

}  // namespace

void ArgExtreme::infer(InferContext& context) const {
  Shape shape = context.input(0).shape;
  const int along = shape.resolve_axis(axis);
  require(shape[along] > 0, "axis {} of {} is empty", axis, shape);
  shape[along] = 1;
  if (!keep_dims) shape.erase(along);
  context.set_output(0, {DType::i64, shape});
}

void ArgExtreme::layout(LayoutContext& context) const {
  const int along = context.input(0).shape.resolve_axis(axis);
  AxisOrder order;
  for (const int64_t other : context.accept_dense(0)) {
    if (keep_dims || other != along)
      order.push_back(keep_dims || other < along ? other : other - 1);
  }
  context.produce(0, LayoutRule::dense(order));
}

dnn::Kernel ArgExtreme::bind(const BindContext& context) const {
  return context.kernels().arg_extreme({context.input(0).dtype, split_of_input(context, axis),
                                        largest, last_of_equals, last_of_nans});
}

void TopK::infer(InferContext& context) const {
  TensorType values = context.input(0);
  int64_t& extent = values.shape[values.shape.resolve_axis(axis)];
  const int64_t k = context.value(1).to_int();
  require(k >= 0 && k <= extent, "cannot take {} of {} elements", k, extent);
  extent = k;
  context.set_output(0, values);
  context.set_output(1, {DType::i64, values.shape});
}

void TopK::layout(LayoutContext& context) const {
  const auto rule = LayoutRule::dense(context.accept_dense(0));
  for (size_t i = 0; i < context.output_count(); ++i) context.produce(i, rule);
}

dnn::Kernel TopK::bind(const BindContext& context) const {
  return context.kernels().top_k({context.input(0).dtype, split_of_input(context, axis),
                                  context.constant(1).to_int(), largest, last_of_equals_first},
                                 context.threads());
}

std::vector<Var> SignedTopK::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  const int64_t k = context.value(1).to_int();
  require(k != 0, "k must not be 0");
  const int64_t extent = x.shape()[x.shape().resolve_axis(-1)];
  const int64_t count = std::abs(std::clamp(k, -extent, extent));
  Builder& builder = context.builder();
  std::vector<Var> best = builder.add(TopK{-1, k < 0, k < 0}, {x, ints(builder, {count})}, 2);
  if (!kth_only) return best;
  return {squeeze(slice(best[0], -1, count - 1, count), {-1})};
}

std::vector<Var> Argsort::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  const Var all = ints(context.builder(), {x.shape()[x.shape().resolve_axis(axis)]});
  return context.builder().add(TopK{axis, descending, descending}, {x, all}, 2);
}

std::vector<Var> ArgsortBackward::expand(const ExpandContext& context) const {
  const Var indices = context.input(1);
  require(is_integer(indices.dtype()), "indices must be integers, not {}", indices.dtype());
  if (indices.dtype() == DType::i64) return {};
  return {context.builder().add(*this,
                                {context.input(0), cast(indices, DType::i64), context.input(2)})};
}

void ArgsortBackward::infer(InferContext& context) const {
  const TensorType values = context.input(0);
  const Shape result = context.input(2).shape;
  const int along = values.shape.resolve_axis(axis);
  Shape expected = result;
  if (result.rank() == values.shape.rank()) expected[along] = values.shape[along];
  require(values.shape == expected && context.input(1).shape == expected,
          "values {} and indices {} do not suit the result {}", values.shape,
          context.input(1).shape, result);
  context.set_output(0, {values.dtype, result});
}

dnn::Kernel ArgsortBackward::bind(const BindContext& context) const {
  const Layout& y = context.output(0);
  const int along = y.shape.resolve_axis(axis);
  return context.kernels().unsort(
      {y.dtype, y.split_in_memory(along), context.input(0).shape[along]});
}

}  // namespace wrenlite::ops
