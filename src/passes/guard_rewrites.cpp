#include "passes/guard_rewrites.h"

#include <algorithm>
#include <map>

#include "ops/shape/reshape.h"
#include "ops/shape/view.h"

namespace wrenlite::passes {
namespace {

/// Tells a node from all others, even after values have been renumbered.
std::vector<int64_t> signature(const Graph& graph, const Node& node) {
  std::vector<int64_t> numbers = {reinterpret_cast<intptr_t>(node.op.identity().get())};
  for (const auto* operands : {&node.inputs, &node.outputs}) {
    for (const ValueId id : *operands) {
      numbers.push_back(id == kNoValue ? INT64_MIN : -2 - graph.values[id].origin);
      if (id == kNoValue || !graph.values[id].type) continue;
      numbers.push_back(static_cast<int64_t>(graph.type(id).dtype));
      numbers.insert(numbers.end(), graph.type(id).shape.begin(), graph.type(id).shape.end());
    }
  }
  return numbers;
}

void guard_extents(const Graph& graph, const Node& node, ShapeProgram& program) {
  // If a view changes the shape, then extents in one place are equal only by chance.
  const bool moves_axes =
      node.op.is_view() && graph.type(node.inputs[0]) != graph.type(node.outputs[0]);
  // By the axis from the end and the extent: the first operand that has it.
  std::map<std::pair<int, int64_t>, std::pair<Origin, int>> firsts;
  for (const auto* operands : {&node.inputs, &node.outputs}) {
    for (const ValueId id : *operands) {
      if (id == kNoValue || !graph.values[id].type) continue;
      const Origin origin = graph.values[id].origin;
      const Shape& shape = graph.type(id).shape;
      for (int axis = 0; axis < shape.rank(); ++axis) {
        const int64_t extent = shape[axis];
        program.bound(
            {origin, axis, std::min<int64_t>(extent, 2), extent < 2 ? extent : INT64_MAX});
        if (extent < 2 || moves_axes) continue;
        const auto [first, is_new] =
            firsts.try_emplace({shape.rank() - axis, extent}, origin, axis);
        if (!is_new) program.tie({first->second.first, first->second.second, origin, axis});
      }
    }
  }
}

/// Adds `step` for each read of a constant that may vary.
void count_reads(const Graph& graph, int step, std::map<Origin, int>& reads) {
  for (const Node& node : graph.nodes) {
    const bool takes_shape = node.op.as<ops::Reshape>() || node.op.as<ops::Expand>();
    for (const ValueId id : std::span(node.inputs).first(takes_shape ? 1 : node.inputs.size())) {
      if (graph.constant(id) && graph.varies(id)) reads[graph.values[id].origin] += step;
    }
  }
}

}  // namespace

bool guard_rewrites(const Graph& before, const Graph& after, ShapeProgram& program) {
  const auto is_untraced = [](const Value& v) { return v.origin == kUntraced && !v.constant; };
  if (std::any_of(after.values.begin(), after.values.end(), is_untraced)) return false;

  std::map<std::vector<int64_t>, int> intact;
  for (const Node& node : after.nodes) ++intact[signature(after, node)];
  for (const Node& node : before.nodes) {
    // A product that could not be fused for one row may be for many.
    if (intact[signature(before, node)]-- <= 0 || node.op.has_flow(Flow::multiplies))
      guard_extents(before, node, program);
  }

  std::map<Origin, int> absorbed;
  count_reads(before, 1, absorbed);
  count_reads(after, -1, absorbed);
  for (const auto& [origin, reads] : absorbed) {
    if (reads > 0) program.pin(origin);
  }
  for (const Bound& bound : after.bounds) program.bound(bound);
  for (const EqualExtents& extents : after.equal_extents) program.tie(extents);
  return true;
}

}  // namespace wrenlite::passes
