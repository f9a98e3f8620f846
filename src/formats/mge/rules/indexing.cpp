#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"
#include "ops/subscript.h"

namespace wrenlite::formats::mge {
namespace {

enum class Indices : uint8_t { scalars, vectors };

/// Applies the operator's subscript, whose inputs start at `first_index`, to x.
Var subscript(const Lowering& op, Var x, Indices kind, size_t first_index) {
  const auto* items = op.param<fb::Indexing>().items();
  require(items != nullptr && items->size() <= kMaxRank, "its subscripts are missing or too many");
  ops::Subscript selection{.scalar_indices = kind == Indices::scalars};
  bool removes_axes = false;
  for (const fb::IndexItem* item : *items) {
    selection.items.push_back({item->axis(), item->has_begin() != 0, item->has_end() != 0,
                               item->has_step() != 0, item->has_index() != 0});
    removes_axes = removes_axes || (selection.scalar_indices && item->has_index() != 0);
  }
  std::vector<Var> inputs = op.inputs(first_index);
  inputs.insert(inputs.begin(), x);
  const Var y = op.add(selection, inputs);
  return removes_axes ? at_least_vector(y) : y;
}

template <Indices kKind>
void get_items(Lowering& op) {
  op.emit(subscript(op, op.raw(0), kKind, 1));
}

constexpr Rule kRules[] = {
    {"IndexingMultiAxisVec", get_items<Indices::vectors>},
    {"Subtensor", get_items<Indices::scalars>},
};

}  // namespace

Rules indexing_rules() { return kRules; }

}  // namespace wrenlite::formats::mge
