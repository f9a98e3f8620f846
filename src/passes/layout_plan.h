#pragma once

#include <map>

#include "graph/bind_context.h"
#include "graph/graph.h"

namespace wrenlite::passes {

/// Where the elements of a value lie.
struct ValuePlace {
  /// The value that owns the memory: this one, unless it is a view or a part of a concatenation.
  ValueId owner = kNoValue;
  int64_t offset = 0;  ///< in elements
  /// Empty for a dynamic output.
  std::optional<Layout> layout;
};

/// A value that is written straight into its place in a concatenation.
struct EmbeddedPart {
  ValueId value = kNoValue;
  /// The concatenation's index among the nodes, and the part's among its inputs.
  size_t node = 0;
  size_t input = 0;
  /// The index of its first element there.
  Dims at;
  /// If not, it must have the same addresses there as on its own.
  bool may_be_strided = false;
};

struct LayoutPlan {
  /// One per value.
  std::vector<ValuePlace> placements;
  /// One per node: the inputs that output 0 could be written over.
  std::vector<std::vector<size_t>> overwritable_inputs;
  /// One per input: the order of its axes, which is row-major unless it is a state that grows.
  std::vector<AxisOrder> input_orders;
  /// One per output: whether it is a state that has the memory and the order of its input.
  std::vector<bool> updates_in_place;
  /// Inputs and outputs, by index, that may share memory whenever they have one type: the output's
  /// kernel then updates the input where it lies.
  std::vector<std::pair<size_t, size_t>> updatable_inputs;

  // The choices that were made, for refit_layouts().
  /// Each with the index of the first node after it.
  std::vector<std::pair<size_t, Node>> views;
  /// By the index of the Copy node.
  std::map<size_t, AxisOrder> copy_orders;
  /// By the value of a state that is updated in place.
  std::map<ValueId, AxisOrder> state_orders;
  /// Those of outer concatenations come first.
  std::vector<EmbeddedPart> parts;
  /// One per value: its place if no part were embedded. The owner of a view is its input.
  std::vector<ValuePlace> own_places;
};

NodeOperands operands_of(const Graph& graph, const Node& node,
                         const std::vector<ValuePlace>& places);
/// Its owner is the concatenation, which must have its final strides in `places`.
ValuePlace embedded_place(const Graph& graph, const EmbeddedPart& part,
                          const std::vector<ValuePlace>& places);
/// Follows chains of owners to their ends.
void resolve_owners(std::vector<ValuePlace>& places);

}  // namespace wrenlite::passes
