#include "graph/specialize.h"

#include <algorithm>

#include "dnn/core/tensor_storage.h"
#include "graph/evaluate.h"
#include "graph/inference_cache.h"
#include "graph/limits.h"

namespace wrenlite {
namespace {

// A folded result is kept for good, so it may not be much larger than what it replaces.
constexpr int64_t kFoldingAllowance = int64_t{4} << 20;
constexpr int64_t kFoldingGrowth = 8;

bool could_be_weights(const Tensor& tensor) {
  return tensor && tensor.type().bytes() >= TensorStorage::kLeastSharedBytes / kFoldingGrowth;
}

/// Unwinds an operator that asked for a value which only a run can give.
struct ValueComesFromData {
  /// The graph that computes it. Its node is postponed, even if a subgraph's node asked.
  const Builder* graph;
};

/// An Error that already names its node, so that the composites around it add nothing.
class NodeError : public Error {
 public:
  using Error::Error;
};

/// A builder that infers each node as it is added. Nodes that it cannot infer yet stay as they
/// are, with outputs of unknown type.
class Specializer final : public InferringBuilder {
 public:
  Specializer(const dnn::Kernels& kernels, InferenceCache* cache, Specializer* outer = nullptr)
      : kernels_(kernels), cache_(cache), outer_(outer) {}

  /// Inputs come before all other values, so their ids are their indices.
  void add_input(const Port& port, const TensorView& view, Var source = {}) {
    graph_.values[input(port.name, port.declared).id()].type = view.type;
    inputs_.push_back({view.data, source});
  }

  /// Infers the nodes of `graph`, whose inputs have been added.
  void add_nodes(const Graph& graph) {
    is_planning_ = true;
    graph_.values.reserve(graph.values.size());
    foldable_bytes_ = folding_limit(graph);
    std::vector<Var> arguments;
    for (const Port& port : graph_.inputs) arguments.emplace_back(*this, port.value);
    const std::vector<Var> results = inline_graph(graph, arguments);
    for (size_t i = 0; i < results.size(); ++i) output(graph.outputs[i].name, results[i]);
  }

  Specialization split() {
    Specialization result;
    for (const Port& port : graph_.inputs)
      result.assumed_inputs.push_back(graph_.constant(port.value));
    for (const Port& port : graph_.outputs)
      result.output_types.push_back(graph_.values[port.value].type);

    const auto is_unknown = [](const auto& type) { return !type; };
    Graph later{.nodes = std::move(postponed_), .outputs = graph_.outputs};
    if (std::any_of(result.output_types.begin(), result.output_types.end(), is_unknown)) {
      later.values = graph_.values;
      connect(later);
      result.later = std::move(later);
    }
    result.now = finish();
    result.now.remove_dead_code();
    return result;
  }

 private:
  struct Input {
    const void* data;
    Var source;
  };

  std::vector<Var> append(Node node, size_t output_count) override {
    const auto is_typed = [&](ValueId id) { return id == kNoValue || graph_.values[id].type; };
    if (std::all_of(node.inputs.begin(), node.inputs.end(), is_typed)) {
      try {
        return infer_or_recall(node, output_count);
      } catch (const ValueComesFromData& missing) {
        if (missing.graph != this) throw;
      } catch (const NodeError&) {
        throw;
      } catch (const Error& error) {
        throw NodeError(fmt::format("{}: {}", node, error.what()), error.kind());
      }
    }
    std::vector<Var> outputs = Builder::append(std::move(node), output_count);
    postponed_.push_back(std::move(graph_.nodes.back()));
    graph_.nodes.pop_back();
    return outputs;
  }

  /// The unit of caching is a node of the source, with all that it expands to. The nodes of a
  /// subgraph are units of their own.
  std::vector<Var> infer_or_recall(const Node& node, size_t output_count) {
    if (cache_ == nullptr || recording_ != nullptr || node.op.has_subgraphs()) {
      return infer(node, output_count);
    }
    InferenceCache::Entry& entry = cache_->entry_for(node.op);
    if (entry.suits(graph_, node, output_count)) return entry.replay(*this, graph_, node);

    const InferenceCache::Mark start{graph_.values.size(), graph_.nodes.size()};
    const size_t postponed = postponed_.size();
    entry.start_recording();
    recording_ = &entry;
    std::vector<Var> outputs;
    try {
      outputs = infer(node, output_count);
    } catch (...) {
      recording_ = nullptr;
      throw;
    }
    recording_ = nullptr;
    if (postponed_.size() == postponed) entry.record(graph_, start, node, outputs);
    return outputs;
  }

  std::vector<Var> infer(const Node& node, size_t output_count) {
    std::vector<Var> outputs = node.op.expand(ExpandContext(*this, node, output_count));
    if (!outputs.empty()) {
      require(outputs.size() >= output_count, "it has {} outputs, not {}", outputs.size(),
              output_count);
      outputs.resize(output_count);
      return outputs;
    }

    InferContext context(*this, node, output_count);
    node.op.infer(context);
    for (size_t i = 0; i < output_count; ++i) {
      require(context.outputs()[i].is_set, "it has no output {}", i);
    }
    if (is_worth_folding(node, context)) {
      std::vector<Tensor> inputs;
      for (const ValueId id : node.inputs) inputs.push_back(graph_.constant(id));
      const auto compute = [&] {
        std::vector<Tensor> results = evaluate(node.op, inputs, context.outputs(), kernels_);
        if (is_planning_ && std::any_of(inputs.begin(), inputs.end(), could_be_weights)) {
          for (Tensor& result : results) result = TensorStorage::share(std::move(result));
        }
        return results;
      };
      for (const Tensor& result :
           recording_ ? recording_->fold(node.op, inputs, output_count, compute) : compute()) {
        foldable_bytes_ -= result.type().bytes();
        outputs.push_back(constant(result));
      }
      return outputs;
    }
    outputs = Builder::append(node, output_count);
    for (size_t i = 0; i < output_count; ++i) {
      graph_.values[outputs[i].id()].type = context.outputs()[i].type;
    }
    return outputs;
  }

  Tensor value_of(ValueId id) override {
    Value& value = graph_.values[id];
    if (!value.constant && id < inputs_.size()) {
      const auto& [data, source] = inputs_[id];
      if (source) {
        value.constant = outer_->value_of(source.id());
      } else if (data != nullptr || value.type->bytes() == 0) {
        value.constant = Tensor::copy_of({*value.type, data});
      }
    }
    if (!value.constant) throw ValueComesFromData{this};
    return value.constant;
  }

  Graph specialize_subgraph(const Graph& graph, std::span<const SubgraphInput> inputs) override {
    require(inputs.size() == graph.inputs.size(), "the subgraph takes {} inputs, not {}",
            graph.inputs.size(), inputs.size());
    Specializer inner(kernels_, cache_, this);
    for (size_t i = 0; i < inputs.size(); ++i) {
      inner.add_input(graph.inputs[i], {inputs[i].type}, inputs[i].source);
      if (!inputs[i].is_opaque) inner.graph_.values[i].constant = inputs[i].source.constant();
    }
    inner.add_nodes(graph);
    Graph result = inner.finish();
    result.nodes.insert(result.nodes.end(), inner.postponed_.begin(), inner.postponed_.end());
    result.remove_dead_code();
    return result;
  }

  bool is_worth_folding(const Node& node, const InferContext& context) const {
    // Only a plan can run a loop, and it may take any time.
    if (node.op.has_subgraphs() || node.op.is_random()) return false;
    if (foldable_bytes_ < 0) return false;
    int64_t budget = kFoldingAllowance;
    for (const ValueId id : node.inputs) {
      if (id == kNoValue) continue;
      if (!graph_.constant(id)) return false;
      budget += kFoldingGrowth * graph_.type(id).bytes();
    }
    for (const InferContext::Output& output : context.outputs()) {
      if (output.type) budget -= output.type->bytes();
    }
    return budget >= 0;
  }

  /// Makes the values that `later` needs from this graph its inputs, and this graph's outputs.
  void connect(Graph& later) {
    std::vector<bool> needed(later.values.size());
    for (const Port& port : later.outputs) needed[port.value] = true;
    for (size_t index = later.nodes.size(); index-- > 0;) {
      const Node& node = later.nodes[index];
      bool is_live = false;
      for (const ValueId id : node.outputs) {
        is_live = is_live || needed[id];
        needed[id] = false;
      }
      for (const ValueId id : node.inputs) {
        if (is_live && id != kNoValue) needed[id] = true;
      }
    }
    for (ValueId id = 0; id < needed.size(); ++id) {
      if (needed[id] && !later.constant(id)) later.inputs.push_back({later.values[id].name, id});
    }
    graph_.outputs = later.inputs;
    later.remove_dead_code();
  }

  const dnn::Kernels& kernels_;
  InferenceCache* cache_;
  InferenceCache::Entry* recording_ = nullptr;
  Specializer* outer_;
  /// Else it folds one node at load.
  bool is_planning_ = false;
  std::vector<Input> inputs_;
  std::vector<Node> postponed_;
  int64_t foldable_bytes_ = kFoldedBytes;
};

}  // namespace

Specialization specialize(const Graph& graph, std::span<const TensorView> inputs,
                          const dnn::Kernels& kernels, InferenceCache* cache) {
  Specializer specializer(kernels, cache);
  for (size_t i = 0; i < inputs.size(); ++i) specializer.add_input(graph.inputs.at(i), inputs[i]);
  specializer.add_nodes(graph);
  if (cache != nullptr) cache->forget_unused();
  return specializer.split();
}

int64_t folding_limit(const Graph& graph) {
  int64_t bytes = kFoldedBytes;
  for (const Value& value : graph.values) {
    if (value.constant) bytes += kFoldedBytesPerConstantByte * value.constant.type().bytes();
  }
  return bytes;
}

std::vector<Tensor> fold(const Graph& graph, const Node& node, const dnn::Kernels& kernels) {
  Specializer specializer(kernels, nullptr);
  std::vector<Var> arguments;
  for (const ValueId id : node.inputs) {
    arguments.push_back(id == kNoValue ? Var() : specializer.constant(graph.constant(id)));
  }
  std::vector<Tensor> results;
  for (const Var result : specializer.add(node.op, arguments, node.outputs.size())) {
    if (!result.constant()) return {};
    results.push_back(result.constant());
  }
  return results;
}

}  // namespace wrenlite
