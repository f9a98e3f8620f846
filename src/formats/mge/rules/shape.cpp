// Operators that read shapes, or give elements another shape.

#include "dnn/core/selection.h"
#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"
#include "ops/shape/pad.h"

namespace wrenlite::formats::mge {
namespace {

constexpr int kNoAxis = 7;

void get_shape(Lowering& op) {
  Var x = op.raw(0);
  for (size_t i = 1; i < op.input_count(); ++i) x = broadcast_to(x, shape_of(op.raw(i)));
  const int axis = op.param<fb::OptionalAxis>().axis();
  const Var shape = shape_of(x);
  const Var result = axis == kNoAxis ? shape : gather(shape, ints(op.builder(), {axis}), 0);
  op.emit({cast(result, DType::i32), {DType::i32}});
}

/// The parameter names the axis to infer, whatever the shape says there.
void reshape_to(Lowering& op) {
  const int64_t open = op.param<fb::OptionalAxis>().axis();
  Var shape = op.sizes(1);
  if (open != kNoAxis) {
    std::vector<Var> parts = {slice(shape, 0, 0, open), ints(op.builder(), {-1})};
    if (open != -1) parts.push_back(slice(shape, 0, open + 1, kToEnd));
    shape = concat(parts, 0);
  }
  op.emit(reshape(op.raw(0), shape));
}

/// An entry of -1 adds an axis, and axes that the pattern leaves out are dropped.
void dimshuffle(Lowering& op) {
  const auto& p = op.param<fb::Dimshuffle>();
  require(p.pattern() != nullptr && p.pattern()->size() > 0, "its pattern is missing");
  Dims order;
  Dims added;
  for (int axis = 0; axis < p.pattern()->size(); ++axis) {
    const int source = p.pattern()->Get(axis);
    (source < 0 ? added : order).push_back(source < 0 ? axis : source);
  }
  Dims dropped;
  for (const int64_t axis : Dims::iota(p.rank())) {
    if (order.contains(axis)) continue;
    dropped.push_back(order.rank());
    order.push_back(axis);
  }
  Var y = transpose(op.raw(0), order);
  if (dropped.rank() > 0) y = squeeze(y, dropped);
  op.emit(added.rank() > 0 ? unsqueeze(y, added) : y);
}

void add_and_remove_axes(Lowering& op) {
  const auto* steps = op.param<fb::AxisAddRemove>().steps();
  require(steps != nullptr && steps->size() <= 2 * kMaxRank, "its steps are missing or too many");
  Var y = op.raw(0);
  for (const fb::AxisStep* step : *steps) {
    const Dims axis{step->axis()};
    y = step->removes() != 0 ? at_least_vector(squeeze(y, axis)) : unsqueeze(y, axis);
  }
  op.emit(y);
}

/// Parts with another scale are converted to that of the first.
void concatenate(Lowering& op) {
  std::vector<Var> parts;
  for (size_t i = 0; i < op.input_count(); ++i) {
    parts.push_back(op.type(i) == op.type(0) ? op.raw(i) : convert(op.real(i), op.type(0)).var);
  }
  op.emit(concat(parts, op.param<fb::Axis>().axis()));
}

void split(Lowering& op) {
  std::vector<Var> sizes;
  for (size_t i = 1; i < op.input_count(); ++i) sizes.push_back(op.sizes(i));
  const ops::Split parts{op.param<fb::Axis>().axis()};
  for (const Var part : op.builder().add(parts, {op.raw(0), concat(sizes, 0)}, sizes.size())) {
    op.emit(part);
  }
}

ops::PadMode pad_mode(fb::PaddingMode mode) {
  switch (mode) {
    case fb::PaddingMode::replicate: return ops::PadMode::edge;
    case fb::PaddingMode::reflect: return ops::PadMode::reflect;
    case fb::PaddingMode::constant: return ops::PadMode::constant;
  }
  refuse("the mode", mode);
}

void padding(Lowering& op) {
  const auto& p = op.param<fb::Padding>();
  const Dims front{p.front0(), p.front1(), p.front2(), p.front3(),
                   p.front4(), p.front5(), p.front6()};
  const Dims back{p.back0(), p.back1(), p.back2(), p.back3(), p.back4(), p.back5(), p.back6()};
  int rank = front.rank();
  while (rank > 1 && front[rank - 1] == 0 && back[rank - 1] == 0) --rank;
  Builder& builder = op.builder();
  const Var pads =
      concat({ints(builder, front.slice(0, rank)), ints(builder, back.slice(0, rank))}, 0);
  const Var value = convert(builder.constant(Tensor::scalar(p.value())), op.type(0)).var;
  op.emit(op.add(ops::Pad{pad_mode(p.mode())},
                 {op.raw(0), pads, value, ints(builder, Dims::iota(rank))}));
}

constexpr Rule kShapeRules[] = {
    {"AxisAddRemove", add_and_remove_axes},
    {"Broadcast", [](Lowering& op) { op.emit(broadcast_to(op.raw(0), op.sizes(1))); }},
    {"Concat", concatenate},
    {"Dimshuffle", dimshuffle},
    {"GetVarShapeV1", get_shape},
    {"Padding", padding},
    {"ReshapeV1", reshape_to},
    {"Split", split},
};

}  // namespace

Rules shape_rules() { return selected_rules<"mge", kShapeRules>(); }

}  // namespace wrenlite::formats::mge
