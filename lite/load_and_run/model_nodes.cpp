#include "lite/load_and_run/model_nodes.h"

#include <algorithm>

#include "formats/wren/reflection.h"
#include "ops/elementwise/elementwise.h"
#include "ops/fused/quantized.h"
#include "ops/layers/pool.h"
#include "ops/reduction/reduce.h"

namespace wrenlite::tool {
namespace {

/// "HardSwish" for hard_swish.
template <class Enum>
std::string camel_case(Enum value) {
  std::string_view names = formats::wren::enumerator_names<Enum>();
  for (int i = 0; i < static_cast<int>(value); ++i) names.remove_prefix(names.find(' ') + 1);
  std::string text;
  for (size_t i = 0; names[i] != ' '; ++i) {
    if (names[i] == '_') continue;
    text += static_cast<char>(i == 0 || names[i - 1] == '_' ? std::toupper(names[i]) : names[i]);
  }
  return text;
}

}  // namespace

std::string label_of(const Operator& op) {
  if (const auto* unary = op.as<ops::Unary>()) return camel_case(unary->activation.function);
  if (const auto* binary = op.as<ops::Binary>()) return camel_case(binary->function);
  if (const auto* reduce = op.as<ops::Reduce>()) return "Reduce" + camel_case(reduce->reduction);
  if (const auto* pool = op.as<ops::Pool>()) {
    return pool->mode == dnn::PoolMode::max ? "MaxPool" : "AveragePool";
  }
  if (const auto* product = op.as<ops::QuantizedProduct>()) {
    return product->conv ? "QuantizedConv" : "QuantizedMatMul";
  }
  return std::string(op.name());
}

void for_each_graph(const Graph& graph, FunctionRef<void(const Graph&)> visit) {
  visit(graph);
  for (const Node& node : graph.nodes) {
    Operator(node.op).rewrite_subgraphs([&](Subgraph& inner) { for_each_graph(*inner, visit); });
  }
}

ModelNodes::ModelNodes(Graph& graph) {
  for (const Port& input : graph.inputs) producers_[graph.values[input.value].name] = nullptr;
  add_graph(graph);
}

const ModelNodes::Entry* ModelNodes::producer(std::string_view value) const {
  const auto found = producers_.find(value);
  return found == producers_.end() ? nullptr : found->second;
}

void ModelNodes::add_graph(Graph& graph) {
  std::vector<const Entry*> made_by(graph.values.size());
  const auto is_static = [&](ValueId id) {
    return id == kNoValue || graph.constant(id) || (made_by[id] && made_by[id]->is_static);
  };
  for (Node& node : graph.nodes) {
    Entry& entry = *entries_.emplace_back(std::make_unique<Entry>(
        Entry{.name = node.name,
              .op = label_of(node.op),
              .position = entries_.size(),
              .is_view = node.op.is_view(),
              .is_static = node.op.has_flow(Flow::measures) ||
                           std::all_of(node.inputs.begin(), node.inputs.end(), is_static),
              .has_subgraphs = node.op.has_subgraphs()}));
    for (size_t i = 0; i < (entry.is_view ? 1 : node.inputs.size()); ++i) {
      const ValueId id = node.input(i);
      if (!is_static(id) && made_by[id] != nullptr) entry.sources.push_back(made_by[id]);
    }
    for (const ValueId id : node.outputs) {
      std::string& name = graph.values[id].name;
      while (name.empty() || producers_.contains(name)) {
        name = fmt::format("{}#{}", name.empty() ? node.name : name, producers_.size());
      }
      producers_[name] = made_by[id] = &entry;
    }
    node.op.rewrite_subgraphs([&](Subgraph& subgraph) {
      Graph copy = *subgraph;
      add_graph(copy);
      subgraph = std::make_shared<const Graph>(std::move(copy));
    });
  }
}

}  // namespace wrenlite::tool
