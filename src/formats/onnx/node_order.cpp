#include "formats/onnx/node_order.h"

#include <unordered_map>
#include <unordered_set>

namespace wrenlite::formats::onnx {
namespace {

proto::Names names_read(const proto::Node& node);

/// Those that the graph reads from the graphs around it.
void add_outer_names(const proto::Graph& graph, proto::Names& names) {
  std::unordered_set<std::string_view> own;
  for (const proto::ValueInfo& input : graph.inputs) own.insert(input.name);
  for (const proto::Tensor& tensor : graph.initializers) own.insert(tensor.name);
  for (const proto::Node& node : graph.nodes) own.insert(node.outputs.begin(), node.outputs.end());
  const auto add = [&](std::string_view name) {
    if (own.insert(name).second) names.push_back(name);
  };
  for (const proto::Node& node : graph.nodes) {
    for (const std::string_view name : names_read(node)) add(name);
  }
  for (const proto::ValueInfo& output : graph.outputs) add(output.name);
}

proto::Names names_read(const proto::Node& node) {
  proto::Names names = node.inputs;
  for (const proto::Attribute& attribute : node.attributes) {
    if (attribute.graph) add_outer_names(*attribute.graph, names);
  }
  return names;
}

}  // namespace

std::vector<const proto::Node*> in_running_order(const proto::Graph& graph) {
  std::unordered_map<std::string_view, size_t> writers;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const std::string_view name : graph.nodes[index].outputs) writers.emplace(name, index);
  }
  writers.erase("");

  struct Waiting {
    const proto::Node* node;
    proto::Names unchecked;
  };
  std::vector<const proto::Node*> order;
  std::vector<Waiting> stack;
  std::vector<bool> is_reached(graph.nodes.size());
  const auto reach = [&](size_t index) {
    if (!is_reached[index]) stack.push_back({&graph.nodes[index], names_read(graph.nodes[index])});
    is_reached[index] = true;
  };
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    for (reach(index); !stack.empty();) {
      proto::Names& unchecked = stack.back().unchecked;
      if (unchecked.empty()) {
        order.push_back(stack.back().node);
        stack.pop_back();
        continue;
      }
      const auto writer = writers.find(unchecked.back());
      unchecked.pop_back();
      if (writer != writers.end()) reach(writer->second);
    }
  }
  return order;
}

}  // namespace wrenlite::formats::onnx
