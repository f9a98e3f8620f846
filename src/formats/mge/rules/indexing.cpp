#include "dnn/core/selection.h"
#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"
#include "ops/indexing/scatter.h"
#include "ops/megengine/subscript.h"

namespace wrenlite::formats::mge {
namespace {

enum class Indices : uint8_t { scalars, vectors };

ops::Subscript subscript_of(const Lowering& op, Indices kind) {
  const auto* items = op.param<fb::Indexing>().items();
  require(items != nullptr && items->size() <= kMaxRank, "its subscripts are missing or too many");
  ops::Subscript subscript{.scalar_indices = kind == Indices::scalars};
  for (const fb::IndexItem* item : *items) {
    subscript.items.push_back({item->axis(), item->has_begin() != 0, item->has_end() != 0,
                               item->has_step() != 0, item->has_index() != 0});
  }
  return subscript;
}

template <Indices kKind>
void get_items(Lowering& op) {
  std::vector<Var> inputs = op.inputs(1);
  inputs.insert(inputs.begin(), op.raw(0));
  const Var y = op.add(subscript_of(op, kKind), inputs);
  op.emit(kKind == Indices::scalars ? at_least_vector(y) : y);
}

template <Indices kKind>
void set_items(Lowering& op) {
  require(op.type(1) == op.type(0), "the values have another type than the tensor");
  std::vector<Var> inputs = op.inputs(2);
  inputs.insert(inputs.begin(), {op.raw(0), op.raw(1)});
  op.emit(op.add(ops::SubscriptUpdate{subscript_of(op, kKind)}, inputs));
}

template <Indices kKind>
void add_to_items(Lowering& op) {
  op.emit(op.add(ops::SubscriptUpdate{subscript_of(op, kKind), true}, op.inputs(0)));
}

/// The indices lack the axis that they index. For a vector they still have the shape {1}.
Var one_hot_indices(const Lowering& op, int64_t axis) {
  const Var x = op.raw(0);
  std::vector<Var> shape = {extents(x, 0, axis), ints(op.builder(), {1})};
  if (axis != -1) shape.push_back(extents(x, axis + 1, kToEnd));
  return reshape(op.input(1), concat(shape, 0));
}

void get_one_hot(Lowering& op) {
  const int axis = op.param<fb::Axis>().axis();
  op.emit(op.add(ops::GatherElements{axis}, {op.raw(0), one_hot_indices(op, axis)}));
}

void set_one_hot(Lowering& op) {
  const int axis = op.param<fb::Axis>().axis();
  op.emit(
      op.add(ops::ScatterElements{axis}, {op.input(0), one_hot_indices(op, axis), op.input(2)}));
}

constexpr Rule kIndexingRules[] = {
    {"IncrSubtensor", add_to_items<Indices::scalars>},
    {"IndexingIncrMultiAxisVec", add_to_items<Indices::vectors>},
    {"IndexingMultiAxisVec", get_items<Indices::vectors>},
    {"IndexingOneHot", get_one_hot},
    {"IndexingSetMultiAxisVec", set_items<Indices::vectors>},
    {"IndexingSetOneHot", set_one_hot},
    {"SetSubtensor", set_items<Indices::scalars>},
    {"Subtensor", get_items<Indices::scalars>},
};

}  // namespace

Rules indexing_rules() { return selected_rules<"mge", kIndexingRules>(); }

}  // namespace wrenlite::formats::mge
