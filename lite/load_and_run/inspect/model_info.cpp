#include "lite/load_and_run/inspect/model_info.h"

#include <set>

#include "lite/load_and_run/model_nodes.h"
#include "lite/load_and_run/text.h"

namespace wrenlite::tool {
namespace {

/// Axes are shown by name only if an input has that name, since exporters invent long ones.
std::string describe_declared(const Declaration& declared, const std::set<std::string>& names) {
  const std::string dtype(declared.dtype ? describe(*declared.dtype) : "any type");
  if (!declared.shape) return dtype + " of open shape";
  std::vector<std::string> extents;
  for (size_t axis = 0; const int64_t extent : *declared.shape) {
    const std::string name = axis < declared.axis_names.size() ? declared.axis_names[axis] : "";
    extents.push_back(extent >= 0 ? std::to_string(extent) : names.contains(name) ? name : "?");
    ++axis;
  }
  return fmt::format("{} {{{}}}", dtype, joined(extents, ","));
}

}  // namespace

ModelInfo describe_model(const Graph& graph) {
  std::set<std::string> names;
  for (const Port& port : graph.inputs) {
    names.insert(port.declared.axis_names.begin(), port.declared.axis_names.end());
  }
  names.erase("");
  ModelInfo info;
  for (const Port& port : graph.inputs) {
    info.inputs.push_back({port.name, describe_declared(port.declared, names)});
  }
  for (const Port& port : graph.outputs) {
    info.outputs.push_back({port.name, describe_declared(port.declared, names)});
  }
  // Subgraphs share the constants that they take from outside.
  std::set<const TensorStorage*> seen;
  for_each_graph(graph, [&](const Graph& part) {
    for (const Node& node : part.nodes) ++info.operators[label_of(node.op)];
    for (const Value& value : part.values) {
      if (!value.constant || !seen.insert(value.constant.storage().get()).second) continue;
      info.parameters += value.constant.size();
      info.parameter_bytes += value.constant.type().bytes();
    }
  });
  return info;
}

}  // namespace wrenlite::tool
