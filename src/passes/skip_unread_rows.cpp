// If only some rows of a value are ever read, as when a transformer's head takes the class token,
// the operators before it that work row by row compute only those.

#include <algorithm>
#include <utility>

#include "ops/elementwise/elementwise.h"
#include "ops/layers/matmul.h"
#include "ops/layers/normalization.h"
#include "ops/quantized/weight_only.h"
#include "ops/shape/view.h"
#include "passes/passes.h"
#include "passes/slice_node.h"

namespace wrenlite::passes {
namespace {

/// A part of a tensor's second-to-last axis. With a negative `begin`, both count from its end.
struct Rows {
  int64_t begin = 0;
  int64_t end = 0;
  bool operator==(const Rows&) const = default;
};

constexpr Rows kUnread = {0, 0};
constexpr Rows kAll = {0, -1};

int64_t row_count(const Shape& shape) { return shape.rank() < 2 ? 1 : shape[shape.rank() - 2]; }

/// The rows that a node takes, if it is a slice of nothing but rows.
Rows sliced_rows(const Graph& graph, const Node& node) {
  if (!node.op.as<ops::Slice>() || node.input(3) == kNoValue ||
      graph.constant(node.inputs[3]).size() != 1)
    return kAll;
  const Shape& from = graph.type(node.inputs[0]).shape;
  const int64_t count = row_count(graph.type(node.outputs[0]).shape);
  if (from.resolve_axis(graph.constant(node.inputs[3]).to_int()) != from.rank() - 2 || count == 0 ||
      count == row_count(from) ||
      (node.input(4) != kNoValue && graph.constant(node.inputs[4]).to_int() != 1)) {
    return kAll;
  }
  const int64_t start = graph.constant(node.inputs[1]).to_int();
  return start < -row_count(from) ? kAll : Rows{start, start + count};
}

bool is_product(const Node& node) {
  return node.op.as<ops::MatMul>() || node.op.as<ops::WeightOnlyMatMul>();
}

bool works_row_by_row(const Graph& graph, const Node& node) {
  if (const auto* normalize = node.op.as<ops::Normalize>()) {
    const Shape& shape = graph.type(node.inputs[0]).shape;
    return shape.resolve_axis(normalize->axis) == shape.rank() - 1;
  }
  return node.op.as<ops::Unary>() || node.op.as<ops::Binary>() || is_product(node);
}

/// For a node that works row by row: whether this input has a row for each row of the result.
bool follows_rows(const Graph& graph, const Node& node, size_t input) {
  if (node.op.as<ops::Binary>()) return row_count(graph.type(node.inputs[input]).shape) > 1;
  return input == 0 || (input == 3 && is_product(node) && node.input(3) != kNoValue);
}

TensorType with_rows(TensorType type, const Rows& rows) {
  type.shape[type.shape.rank() - 2] = rows.end - rows.begin;
  return type;
}

}  // namespace

void skip_unread_rows(Graph& graph) {
  // Backwards: the rows that all readers of a value agree on. They stay only if it is then
  // narrowed.
  std::vector<Rows> wanted(graph.values.size(), kUnread);
  std::vector<bool> is_narrowed(graph.values.size());
  for (const Port& port : graph.outputs) wanted[port.value] = kAll;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const Rows own = wanted[node->outputs[0]];
    const bool narrows = own != kAll && own != kUnread && works_row_by_row(graph, *node);
    is_narrowed[node->outputs[0]] = narrows;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (node->inputs[i] == kNoValue) continue;
      const Rows rows = narrows && follows_rows(graph, *node, i) ? own
                        : i == 0                                 ? sliced_rows(graph, *node)
                                                                 : kAll;
      Rows& agreed = wanted[node->inputs[i]];
      agreed = agreed == kUnread || agreed == rows ? rows : kAll;
    }
  }
  if (std::find(is_narrowed.begin(), is_narrowed.end(), true) == is_narrowed.end()) return;

  for (Node& node : std::exchange(graph.nodes, {})) {
    const ValueId result = node.outputs[0];
    if (is_narrowed[result]) {
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        const ValueId input = node.inputs[i];
        if (input == kNoValue || is_narrowed[input] || !follows_rows(graph, node, i)) continue;
        const Rows rows = wanted[result];
        node.inputs[i] = graph.add_value(
            {.type = with_rows(graph.type(input), rows), .origin = graph.values[input].origin});
        graph.nodes.push_back(slice_node(graph, input, -2, rows.begin,
                                         rows.end == 0 ? INT64_MAX : rows.end, node.inputs[i],
                                         node.name));
      }
      graph.values[result].type = with_rows(graph.type(result), wanted[result]);
    } else if (node.input(0) != kNoValue && is_narrowed[node.inputs[0]]) {
      // The slice that asked for these rows now takes all that there are.
      graph.rely_on_extent(result, graph.type(result).shape.rank() - 2);
      node = slice_node(graph, node.inputs[0], -2, 0, row_count(graph.type(result).shape), result,
                        node.name);
    }
    graph.nodes.push_back(std::move(node));
  }
}

}  // namespace wrenlite::passes
