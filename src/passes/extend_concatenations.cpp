// Densely connected blocks join a, b, then a, b, c, and so on, which copies each part many times.
// If each concatenation extends the one before, the planner can nest them all in the last.

#include <algorithm>
#include <map>
#include <utility>

#include "ops/shape/concat.h"
#include "passes/passes.h"

namespace wrenlite::passes {

void extend_concatenations(Graph& graph) {
  struct Joined {
    std::vector<ValueId> parts;
    ValueId whole = kNoValue;
  };
  // By its first part and its axis.
  std::map<std::pair<ValueId, int64_t>, Joined> latest;
  for (Node& node : graph.nodes) {
    const auto* concat = node.op.as<ops::Concat>();
    if (concat == nullptr || node.inputs.size() < 2 || node.outputs.size() != 1) continue;
    const Joined before =
        std::exchange(latest[{node.inputs[0], concat->axis}], Joined{node.inputs, node.outputs[0]});
    if (before.whole == kNoValue || before.parts.size() >= node.inputs.size() ||
        !std::equal(before.parts.begin(), before.parts.end(), node.inputs.begin()))
      continue;
    node.inputs.erase(node.inputs.begin() + 1, node.inputs.begin() + std::ssize(before.parts));
    node.inputs[0] = before.whole;
  }
}

}  // namespace wrenlite::passes
