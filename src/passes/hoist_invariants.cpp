#include "passes/hoist_invariants.h"

#include <algorithm>
#include <utility>

namespace wrenlite::passes {
namespace {

/// What a value depends on, from least to most. What follows from constants alone stays where it
/// is used, because it is folded there.
enum class Source : uint8_t { constants, fixed_input, hoisted_node, pass };

}  // namespace

Graph hoist_invariants(Graph& body, size_t varying) {
  std::vector<Source> sources(body.values.size(), Source::constants);
  for (size_t i = 0; i < body.inputs.size(); ++i) {
    sources[body.inputs[i].value] = i < varying ? Source::pass : Source::fixed_input;
  }
  Graph prologue{.values = body.values,
                 .inputs = {body.inputs.begin() + varying, body.inputs.end()}};
  std::vector<bool> is_exported(body.values.size());
  const auto read_in_body = [&](ValueId id) {
    if (id == kNoValue || sources[id] != Source::hoisted_node || is_exported[id]) return;
    is_exported[id] = true;
    prologue.outputs.push_back({body.values[id].name, id});
  };

  for (Node& node : std::exchange(body.nodes, {})) {
    Source source = node.op.is_random() ? Source::pass : Source::constants;
    for (const ValueId id : node.inputs) {
      if (id != kNoValue) source = std::max(source, sources[id]);
    }
    if (source == Source::fixed_input) source = Source::hoisted_node;
    for (const ValueId id : node.outputs) sources[id] = source;
    if (source != Source::pass) prologue.nodes.push_back(node);
    if (source == Source::hoisted_node) continue;
    for (const ValueId id : node.inputs) read_in_body(id);
    body.nodes.push_back(std::move(node));
  }
  for (const Port& port : body.outputs) read_in_body(port.value);

  body.inputs.insert(body.inputs.end(), prologue.outputs.begin(), prologue.outputs.end());
  body.remove_dead_code();
  prologue.remove_dead_code();
  return prologue;
}

}  // namespace wrenlite::passes
