#include "lite/load_and_run/inspect/obstacles.h"

#include <algorithm>

#include "dnn/cpu/isa.h"
#include "formats/onnx/import.h"
#include "formats/onnx/node_order.h"
#include "formats/onnx/scope.h"
#include "formats/onnx/survey.h"
#include "formats/onnx/tensors.h"
#include "graph/specialize.h"
#include "lite/load_and_run/open_network.h"
#include "lite/load_and_run/seeded_inputs.h"

namespace wrenlite::tool {
namespace {

namespace onnx = formats::onnx;

constexpr std::string_view kMissingOperator = "the operator is not supported";

/// Obstacles in the order of their discovery, each with all the nodes that meet it.
class ObstacleList {
 public:
  Obstacle& add(const std::string& cause) {
    const auto [place, is_new] = places_.try_emplace(cause, all.size());
    return is_new ? all.emplace_back(Obstacle{cause}) : all[place->second];
  }

  /// `error` may start with `context`, which is what tells the nodes of one obstacle apart.
  void add(std::string_view op, std::string_view node, std::string_view context,
           std::string_view error) {
    if (error.starts_with(context)) error.remove_prefix(context.size());
    add(fmt::format("{}: {}", op, error)).nodes.emplace_back(node);
  }

  std::vector<Obstacle> all;

 private:
  std::map<std::string, size_t> places_;
};

/// The results of a node that fails become values that nothing makes.
void import_node(const onnx::proto::Node& node, onnx::Scope& scope, ObstacleList& obstacles) try {
  scope.lower(onnx::proto::Graph{.nodes = {node}});
} catch (const Error& error) {
  const std::string_view name =
      node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
  const std::string context = fmt::format("{} '{}': ", node.op_type, name);
  const std::string op =
      fmt::format("{}{}{}", node.domain, node.domain.empty() ? "" : ".", node.op_type);
  // One that is missing in a subgraph or a function is in the list already.
  const std::string_view message = error.what();
  if (!message.ends_with(kMissingOperator) || message == context + std::string(kMissingOperator)) {
    obstacles.add(op, name, context, message);
  }
  for (const std::string_view output : node.outputs) {
    try {
      scope.find(output);
    } catch (const Error&) {
      scope.define(output, scope.builder().input(std::string(output)));
    }
  }
}

Declaration declaration_or_none(std::string_view role, const onnx::proto::ValueInfo& port,
                                ObstacleList& obstacles) try {
  return onnx::declaration(role, port);
} catch (const Error& error) {
  obstacles.add(error.what());
  return {};
}

/// As much of the graph as can be made. Its outputs have declarations, but no values.
Graph import_onnx_leniently(formats::Bytes bytes, const std::string& path,
                            ObstacleList& obstacles) {
  const onnx::proto::Model model = onnx::proto::parse_model(bytes);
  for (const std::string& name : onnx::missing_operators(model)) {
    obstacles.add(fmt::format("{}: {}", name, kMissingOperator));
  }
  Builder builder;
  const formats::ImportOptions options{.path = path};
  const onnx::Environment environment{model, options, model.opsets};
  onnx::Scope scope(environment, builder);
  for (const onnx::proto::ValueInfo& input : model.graph.inputs) {
    const Declaration declared = declaration_or_none("input", input, obstacles);
    scope.define(input.name,
                 {builder.input(std::string(input.name), declared), onnx::texts_in(input)});
  }
  const onnx::proto::Graph weights{.initializers = model.graph.initializers};
  scope.lower(weights);
  for (const onnx::proto::Node* node : onnx::in_running_order(model.graph)) {
    import_node(*node, scope, obstacles);
  }

  Graph graph = builder.finish();
  graph.inputs.resize(model.graph.inputs.size());
  for (const onnx::proto::ValueInfo& output : model.graph.outputs) {
    graph.outputs.push_back(
        {std::string(output.name), kNoValue, declaration_or_none("output", output, obstacles)});
  }
  return graph;
}

/// Gives the node's results in `values` their types, and their elements if they are constants.
void infer_node(const Node& node, std::vector<Value>& values) {
  const auto is_known = [&](ValueId id) { return id == kNoValue || values[id].type; };
  if (!std::all_of(node.inputs.begin(), node.inputs.end(), is_known)) return;
  Builder builder;
  builder.name_nodes(node.name);
  std::vector<Var> arguments(node.inputs.size());
  std::vector<TensorView> views;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (node.inputs[i] == kNoValue) continue;
    const Value& value = values[node.inputs[i]];
    arguments[i] = value.constant ? builder.constant(value.constant) : builder.input(value.name);
    if (!value.constant) views.push_back({value.type.value()});
  }
  for (const Var result : builder.add(node.op, arguments, node.outputs.size())) {
    builder.output("", result);
  }
  const Specialization parts = specialize(builder.finish(), views, dnn::cpu_kernels());
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    Value& value = values[node.outputs[i]];
    value.type = parts.output_types[i];
    if (!parts.later) value.constant = parts.now.constant(parts.now.outputs[i].value);
  }
}

void infer_nodes(const Graph& graph, const NamedTensors& inputs, ObstacleList& obstacles) {
  std::vector<Value> values = graph.values;
  for (const Port& input : graph.inputs) {
    if (inputs.contains(input.name)) values[input.value].type = inputs.at(input.name).type();
  }
  for (const Node& node : graph.nodes) {
    try {
      infer_node(node, values);
    } catch (const Error& error) {
      obstacles.add(label_of(node.op), node.name, describe(node) + ": ", error.what());
    }
  }
}

/// The inputs that a run would get, as far as their types can be told.
NamedTensors likely_inputs(const Graph& graph, const Options& options) try {
  std::vector<Port> typed = graph.inputs;
  std::erase_if(typed, [](const Port& input) { return !input.declared.dtype; });
  const auto suits = [&](const NamedTensors& inputs) {
    ObstacleList obstacles;
    infer_nodes(graph, inputs, obstacles);
    return obstacles.all.empty();
  };
  return seed_missing_inputs(typed, read_inputs(options, graph).tensors, options.seeding, suits)
      .tensors;
} catch (const Error&) {
  return {};  // That is a fault of the command line, not of the model.
}

std::optional<Graph> import_leniently(const Options& options, ObstacleList& obstacles) {
  std::string refusal;
  try {
    return import_graph(options);
  } catch (const Error& error) {
    refusal = error.what();
  }
  std::optional<Graph> graph;
  try {
    const std::vector<std::byte> file = formats::read_file(options.model);
    if (onnx::recognizes(file)) {
      graph = import_onnx_leniently(file, options.model, obstacles);
    }
  } catch (const Error&) {
    obstacles = {};  // The file is damaged or too large, which the refusal says.
  }
  if (obstacles.all.empty()) obstacles.add(refusal);
  return graph;
}

}  // namespace

Diagnosis diagnose(const Options& options) {
  ObstacleList obstacles;
  const std::optional<Graph> graph = import_leniently(options, obstacles);
  if (!graph) return {std::nullopt, obstacles.all};
  infer_nodes(*graph, likely_inputs(*graph, options), obstacles);
  return {describe_model(*graph), obstacles.all};
}

}  // namespace wrenlite::tool
