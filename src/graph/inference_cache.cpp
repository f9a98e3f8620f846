#include "graph/inference_cache.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace wrenlite {
namespace {

// Up to this size, constants are compared by their elements, and cheaper to fold than to look up.
constexpr int64_t kSmallBytes = 256;
// Inputs are looked up by a linear search.
constexpr size_t kMostInputs = 16;

bool are_same(const Tensor& a, const Tensor& b) {
  if (!a || !b) return !a && !b;
  if (a.type() != b.type()) return false;
  if (a.storage() == b.storage()) return true;
  const int64_t bytes = a.type().bytes();
  return bytes <= kSmallBytes && std::memcmp(a.data(), b.data(), bytes) == 0;
}

}  // namespace

bool InferenceCache::Entry::suits(const Graph& graph, const Node& node, size_t output_count) const {
  if (outputs_.empty() || outputs_.size() != output_count || inputs_.size() != node.inputs.size()) {
    return false;
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const ValueId id = node.inputs[i];
    if ((id == kNoValue) != (inputs_[i] == kNoValue)) return false;
    if (id == kNoValue) continue;
    // If two inputs were one value, they must be so again.
    if (node.inputs[inputs_[i]] != id || graph.values[id].type != values_[i].type ||
        !are_same(graph.values[id].constant, values_[i].constant)) {
      return false;
    }
  }
  return true;
}

std::vector<Var> InferenceCache::Entry::replay(Builder& builder, Graph& graph,
                                               const Node& node) const {
  const auto input_count = static_cast<ValueId>(inputs_.size());
  const auto shift = static_cast<ValueId>(graph.values.size()) - input_count;
  const auto in_graph = [&](ValueId id) {
    return id == kNoValue ? id : id < input_count ? node.inputs[id] : id + shift;
  };
  graph.values.insert(graph.values.end(), values_.begin() + input_count, values_.end());
  for (const Node& recorded : nodes_) {
    Node& copy = graph.nodes.emplace_back(recorded);
    copy.name = node.name;
    for (ValueId& id : copy.inputs) id = in_graph(id);
    for (ValueId& id : copy.outputs) id = in_graph(id);
  }
  std::vector<Var> outputs;
  outputs.reserve(outputs_.size());
  for (const ValueId id : outputs_) outputs.emplace_back(builder, in_graph(id));
  return outputs;
}

void InferenceCache::Entry::start_recording() {
  outputs_.clear();
  earlier_folds_ = std::exchange(folds_, {});
}

void InferenceCache::Entry::record(const Graph& graph, const Mark& start, const Node& node,
                                   const std::vector<Var>& outputs) {
  earlier_folds_.clear();
  const std::vector<ValueId>& inputs = node.inputs;
  if (inputs.size() > kMostInputs) return;
  const auto in_entry = [&](ValueId id) -> ValueId {
    if (id == kNoValue) return id;
    if (id >= start.values) return id - start.values + inputs.size();
    return std::find(inputs.begin(), inputs.end(), id) - inputs.begin();
  };

  inputs_.clear();
  values_.assign(inputs.size(), {});
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs_.push_back(in_entry(inputs[i]));
    if (inputs[i] != kNoValue) values_[i] = {{}, graph.constant(inputs[i]), graph.type(inputs[i])};
  }
  values_.insert(values_.end(), graph.values.begin() + start.values, graph.values.end());
  nodes_.assign(graph.nodes.begin() + start.nodes, graph.nodes.end());
  for (Node& copy : nodes_) {
    copy.name.clear();
    for (ValueId& id : copy.inputs) id = in_entry(id);
    for (ValueId& id : copy.outputs) id = in_entry(id);
  }
  for (const Var output : outputs) outputs_.push_back(in_entry(output.id()));
}

std::vector<Tensor> InferenceCache::Entry::fold(const Operator& op,
                                                const std::vector<Tensor>& inputs,
                                                size_t output_count,
                                                FunctionRef<std::vector<Tensor>()> compute) {
  const auto is_large = [](const Tensor& x) { return x && x.type().bytes() > kSmallBytes; };
  if (std::none_of(inputs.begin(), inputs.end(), is_large)) return compute();
  for (const Fold& fold : earlier_folds_) {
    if (fold.results.size() == output_count && fold.op.is_same_as(op) &&
        std::equal(inputs.begin(), inputs.end(), fold.inputs.begin(), fold.inputs.end(),
                   are_same)) {
      return folds_.emplace_back(fold).results;
    }
  }
  return folds_.emplace_back(Fold{op, inputs, compute()}).results;
}

InferenceCache::Entry& InferenceCache::entry_for(const Operator& op) {
  std::shared_ptr<const void> identity = op.identity();
  Entry& entry = entries_[identity.get()];
  if (!entry.identity_) entry.identity_ = std::move(identity);
  entry.is_used_ = true;
  return entry;
}

void InferenceCache::forget_unused() {
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    entry = std::exchange(entry->second.is_used_, false) ? std::next(entry) : entries_.erase(entry);
  }
}

}  // namespace wrenlite
