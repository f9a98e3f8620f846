#include "graph/builder.h"

#include "graph/limits.h"

#include <utility>

namespace wrenlite {

Builder& Var::builder() const {
  require(builder_ != nullptr, "a required input is missing");
  return *builder_;
}

Tensor Var::constant() const { return builder_ ? builder_->graph().constant(id_) : Tensor(); }

TensorType Var::type() const {
  const Value& value = builder().graph().values[id_];
  require(value.type.has_value(), "the type of '{}' is not known yet", value.name);
  return *value.type;
}

Var Builder::input(std::string name, const Declaration& declared) {
  const ValueId value = graph_.add_value({.name = name});
  graph_.inputs.push_back({std::move(name), value, declared});
  return {*this, value};
}

Var Builder::constant(const Tensor& tensor) { return {*this, graph_.add_constant(tensor)}; }

void Builder::output(std::string name, Var value, const Declaration& declared) {
  require(value && &value.builder() == this, "output '{}' is not a value of this graph", name);
  graph_.outputs.push_back({std::move(name), value.id(), declared});
}

std::vector<Var> Builder::add(const Operator& op, const std::vector<Var>& inputs,
                              size_t output_count) {
  Node node{.op = op, .name = node_name_};
  node.inputs.reserve(inputs.size());
  for (const Var input : inputs) {
    require(!input || &input.builder() == this, "{} reads a value of another graph", node);
    node.inputs.push_back(input.id());
  }
  return append(std::move(node), output_count);
}

std::vector<Var> Builder::append(Node node, size_t output_count) {
  std::vector<Var> outputs;
  for (size_t i = 0; i < output_count; ++i) {
    node.outputs.push_back(graph_.add_value({}));
    outputs.emplace_back(*this, node.outputs.back());
  }
  graph_.nodes.push_back(std::move(node));
  return outputs;
}

std::vector<Var> Builder::inline_graph(const Graph& graph, const std::vector<Var>& inputs) {
  require(inputs.size() == graph.inputs.size(), "the subgraph takes {} inputs, not {}",
          graph.inputs.size(), inputs.size());
  std::vector<Var> copies(graph.values.size());
  for (size_t i = 0; i < inputs.size(); ++i) copies[graph.inputs[i].value] = inputs[i];
  const auto copy_of = [&](ValueId value) -> Var {
    if (value == kNoValue) return {};
    if (!copies[value] && graph.constant(value)) {
      copies[value] = constant(graph.constant(value));
      name_value(copies[value], graph.values[value].name);
    }
    return copies[value];
  };

  const std::string outer_name = node_name_;
  for (const Node& node : graph.nodes) {
    std::vector<Var> arguments;
    arguments.reserve(node.inputs.size());
    for (const ValueId value : node.inputs) arguments.push_back(copy_of(value));
    node_name_ = node.name.empty() ? outer_name : node.name;
    const std::vector<Var> results = add(node.op, arguments, node.outputs.size());
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      copies[node.outputs[i]] = results[i];
      name_value(results[i], graph.values[node.outputs[i]].name);
    }
  }
  node_name_ = outer_name;

  std::vector<Var> outputs;
  outputs.reserve(graph.outputs.size());
  for (const Port& port : graph.outputs) outputs.push_back(copy_of(port.value));
  return outputs;
}

void Builder::name_nodes(std::string name) {
  node_name_ = std::move(name);
  if (node_name_.size() > kMaxNodeName) node_name_.resize(kMaxNodeName);
}

void Builder::name_value(Var value, const std::string& name) {
  if (value && graph_.values[value.id()].name.empty()) graph_.values[value.id()].name = name;
}

}  // namespace wrenlite
