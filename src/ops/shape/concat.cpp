#include "ops/shape/concat.h"

#include "dnn/core/concat.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> Concat::expand(const ExpandContext& context) const {
  // The first that has elements or, without one, the most axes.
  Shape model = context.input(0).shape();
  for (size_t i = 1; i < context.input_count() && model.contains(0); ++i) {
    const Shape part = context.input(i).shape();
    if (!part.contains(0) || part.rank() > model.rank()) model = part;
  }
  const int along = model.resolve_axis(axis);
  std::vector<Var> parts;
  for (size_t i = 0; i < context.input_count(); ++i) {
    const Shape part = context.input(i).shape();
    if (part.rank() == model.rank()) model[along] = part[along];
    if (part == model || !part.contains(0)) parts.push_back(context.input(i));
  }
  if (parts.size() == 1) return parts;
  if (parts.size() == context.input_count()) return {};
  return {concat(parts, axis)};
}

void Concat::infer(InferContext& context) const {
  TensorType y = context.input(0);
  const int along = y.shape.resolve_axis(axis);
  for (size_t i = 1; i < context.input_count(); ++i) {
    const Shape part = context.input(i, y.dtype).shape;
    Shape expected = y.shape;
    if (part.rank() == y.shape.rank()) expected[along] = part[along];
    require(part == expected, "cannot join {} and {} along axis {}", context.input(0).shape, part,
            axis);
    y.shape[along] = checked_add(y.shape[along], part[along]);
  }
  context.set_output(0, y);
}

void Concat::layout(LayoutContext& context) const {
  const int along = context.output(0).shape.resolve_axis(axis);
  Dims at = Dims::filled(context.output(0).shape.rank(), 0);
  size_t largest = 0;
  for (size_t i = 0; i < context.input_count(); ++i) {
    context.accept_any(i);
    context.place_in_output(i, at);
    at[along] += context.input(i).shape[along];
    if (context.input(i).shape[along] > context.input(largest).shape[along]) largest = i;
  }
  context.may_update_state({.grows_along = along});
  context.produce(0, LayoutRule::any(context.input(largest).order()));
}

dnn::Kernel Concat::bind(const BindContext& context) const {
  const Layout& y = context.output(0);
  dnn::ConcatProblem problem{PooledVector<Layout>(context.input_count()),
                             y.shape.resolve_axis(axis), y};
  for (size_t i = 0; i < context.input_count(); ++i) problem.parts[i] = context.input(i);
  return context.kernels().concat(problem);
}

}  // namespace wrenlite::ops
