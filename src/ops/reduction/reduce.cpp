#include "ops/reduction/reduce.h"

#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

template <class Context>
Dims reduced_axes(const Context& context) {
  const int rank = context.input(0).shape.rank();
  const Dims axes = context.has_input(1) ? resolve_axes(context.dims(1), rank) : Dims();
  return axes.rank() == 0 ? Dims::iota(rank) : axes;
}

/// An order of x in which the reduced axes are adjacent, and the split around them.
struct Arrangement {
  AxisOrder order;
  AxisSplit split;
};

/// Moves the reduced axes to the innermost of them. If they are adjacent, nothing moves.
Arrangement arrange(const Layout& x, const Dims& axes) {
  AxisOrder outer;
  AxisOrder reduced;
  AxisOrder inner;
  for (const int64_t axis : x.order()) {
    if (!axes.contains(axis)) {
      inner.push_back(axis);
      continue;
    }
    reduced.push_back(axis);
    if (x.shape[axis] == 1) continue;
    outer.append(inner);
    inner = {};
  }
  AxisOrder order = outer;
  order.append(reduced);
  order.append(inner);
  return {order, split_axes(x.shape.permuted(order), outer.rank(), outer.rank() + reduced.rank())};
}

}  // namespace

void Reduce::infer(InferContext& context) const {
  const TensorType x = context.input(0);
  require(x.dtype != DType::boolean || reduction == Reduction::min || reduction == Reduction::max,
          "bool has only a minimum and a maximum");
  const Dims axes = reduced_axes(context);
  Shape shape;
  for (int axis = 0; axis < x.shape.rank(); ++axis) {
    if (!axes.contains(axis) || keep_dims) shape.push_back(axes.contains(axis) ? 1 : x.shape[axis]);
  }
  context.set_output(0, {x.dtype, shape});
}

void Reduce::layout(LayoutContext& context) const {
  const Dims axes = reduced_axes(context);
  const AxisOrder order = arrange(context.input(0), axes).order;
  context.accept(0, LayoutRule::dense(order));

  AxisOrder result_order;
  for (const int64_t axis : order) {
    const auto dropped_before =
        std::count_if(axes.begin(), axes.end(), [&](int64_t a) { return a < axis; });
    if (keep_dims || !axes.contains(axis))
      result_order.push_back(keep_dims ? axis : axis - dropped_before);
  }
  context.produce(0, LayoutRule::dense(result_order));
}

double Reduce::operation_count(const NodeOperands& operands) const {
  return elements(operands.input(0));
}

AxisSplit Reduce::split_of(const BindContext& context) {
  return arrange(context.input(0), reduced_axes(context)).split;
}

dnn::Kernel Reduce::bind(const BindContext& context) const {
  return context.kernels().reduce({reduction, context.input(0).dtype, split_of(context)});
}

}  // namespace wrenlite::ops
