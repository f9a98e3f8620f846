#include "lite/load_and_run/model_info.h"

#include <map>

#include "lite/src/layout.h"

namespace wrenlite::tool {
namespace {

std::string describe_declared(const Declaration& declared) {
  const std::string dtype(declared.dtype ? describe(*declared.dtype) : "any type");
  if (!declared.shape) return dtype + " of open shape";
  std::string extents;
  for (int64_t extent : *declared.shape) {
    extents += (extents.empty() ? "" : ",") + (extent < 0 ? "?" : std::to_string(extent));
  }
  return fmt::format("{} {{{}}}", dtype, extents);
}

}  // namespace

void print_model_info(LoadedModel& model) {
  const Graph& graph = *model.graph();
  fmt::print("inputs:\n");
  for (const Port& input : graph.inputs) {
    fmt::print("  {}: {}\n", input.name, describe_declared(input.declared));
  }
  fmt::print("outputs:\n");
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    Declaration declared = graph.outputs[i].declared;
    const TensorType inferred = from_lite(model.ports().outputs()[i].tensor->get_layout());
    if (!declared.shape && inferred.shape.rank() > 0) declared = {inferred.dtype, inferred.shape};
    fmt::print("  {}: {}\n", graph.outputs[i].name, describe_declared(declared));
  }

  std::map<std::string_view, int> counts;
  for (const Node& node : graph.nodes) ++counts[node.op.name()];
  fmt::print("operators:\n");
  for (const auto& [name, count] : counts) fmt::print("  {}: {}\n", name, count);
  int64_t bytes = 0;
  for (const Value& value : graph.values)
    bytes += value.constant ? value.constant.type().bytes() : 0;
  fmt::print("constants: {} bytes\n", bytes);
}

}  // namespace wrenlite::tool
