#include "graph/specialize.h"

#include <algorithm>

#include "dnn/core/selection.h"
#include "dnn/core/tensor_storage.h"
#include "graph/can_refit.h"
#include "graph/evaluate.h"
#include "graph/fold_cache.h"
#include "graph/limits.h"
#include "graph/shape_trace.h"

namespace wrenlite {
namespace {

using Fate = ShapeTrace::Fate;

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
  Specializer(const dnn::Kernels& kernels, const SpecializeOptions& options,
              Specializer* outer = nullptr)
      : kernels_(kernels), options_(options), outer_(outer) {
    if (kCanRefit && options.input_classes != nullptr) trace_.emplace();
  }

  /// Inputs come before all other values, so their ids are their indices.
  void add_input(const Port& port, const TensorView& view, Var source = {}) {
    graph_.values[input(port.name, port.declared).id()].type = view.type;
    graph_.inputs.back().state = port.state;
    inputs_.push_back({view.data, source});
    if (port.is_constant) take_constant(graph_.inputs.back().value);
  }

  /// Infers the nodes of `graph`, whose inputs have been added.
  void add_nodes(const Graph& graph) {
    is_planning_ = true;
    graph_.values.reserve(graph.values.size());
    foldable_bytes_ = folding_limit_ = folding_limit(graph);
    std::vector<Var> arguments;
    for (const Port& port : graph_.inputs) arguments.emplace_back(*this, port.value);
    const std::vector<Var> results = inline_graph(graph, arguments);
    for (size_t i = 0; i < results.size(); ++i) {
      output(graph.outputs[i].name, results[i]);
      graph_.outputs.back().state = graph.outputs[i].state;
    }
  }

  Specialization split() {
    Specialization result;
    if (is_tracing()) {
      result.program = std::make_unique<ShapeProgram>(
          trace_->finish(graph_, *options_.input_classes, folding_limit_));
    }
    for (const Port& port : graph_.inputs)
      result.assumed_inputs.push_back(graph_.constant(port.value));
    for (const Port& port : graph_.outputs)
      result.output_types.push_back(graph_.values[port.value].type);

    const auto is_unknown = [](const auto& type) { return !type; };
    Graph later{.nodes = std::move(postponed_), .outputs = graph_.outputs};
    if (std::any_of(result.output_types.begin(), result.output_types.end(), is_unknown)) {
      later.values = graph_.values;
      result.forwarded_inputs = connect(later);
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
    /// Whether inference has asked for its elements in vain.
    bool was_missed = false;
  };

  std::vector<Var> append(Node node, size_t output_count) override {
    const auto is_typed = [&](ValueId id) { return id == kNoValue || graph_.values[id].type; };
    if (std::all_of(node.inputs.begin(), node.inputs.end(), is_typed)) {
      try {
        return source_ || node.op.is_branch() ? infer(node, output_count)
                                              : infer_source(node, output_count);
      } catch (const ValueComesFromData& missing) {
        if (missing.graph != this) throw;
      } catch (const NodeError&) {
        throw;
      } catch (const Error& error) {
        throw NodeError(fmt::format("{}: {}", node, error.what()), error.kind());
      }
    }
    std::vector<Var> outputs = Builder::append(std::move(node), output_count);
    if (is_tracing()) trace_->add_leaf(graph_.nodes.back(), outputs, Fate::postponed);
    postponed_.push_back(std::move(graph_.nodes.back()));
    graph_.nodes.pop_back();
    return outputs;
  }

  bool is_tracing() const { return kCanRefit && trace_; }

  /// For a node of the source or of a branch, with all that it expands to.
  std::vector<Var> infer_source(const Node& node, size_t output_count) {
    source_ = &node.op;
    if (is_tracing()) trace_->begin(graph_, node);
    try {
      std::vector<Var> outputs = infer(node, output_count);
      if (is_tracing()) trace_->end(graph_, outputs);
      source_ = nullptr;
      return outputs;
    } catch (...) {
      if (is_tracing()) trace_->forget_call();
      source_ = nullptr;
      throw;
    }
  }

  std::vector<Var> infer(const Node& node, size_t output_count) {
    std::vector<Var> outputs = node.op.expand(ExpandContext(*this, node.inputs, output_count));
    if (!outputs.empty()) {
      require(outputs.size() >= output_count, "it has {} outputs, not {}", outputs.size(),
              output_count);
      outputs.resize(output_count);
      return outputs;
    }

    InferContext context(*this, node.inputs, output_count);
    node.op.infer(context);
    for (size_t i = 0; i < output_count; ++i) {
      require(context.outputs()[i].is_set, "it has no output {}", i);
    }
    if (foldable_bytes_ >= 0 && is_worth_folding(graph_, node, context.outputs())) {
      std::vector<Tensor> inputs;
      for (const ValueId id : node.inputs) inputs.push_back(graph_.constant(id));
      const auto compute = [&] {
        PooledVector<Tensor> results = evaluate(node.op, inputs, context.outputs(), kernels_);
        if (is_planning_ && std::any_of(inputs.begin(), inputs.end(), could_be_weights)) {
          for (Tensor& result : results) result = TensorStorage::share(std::move(result));
        }
        return std::vector<Tensor>(results.begin(), results.end());
      };
      for (const Tensor& result :
           kCanRefit&& options_.folds
               ? options_.folds->fold(*source_, node.op, inputs, output_count, compute)
               : compute()) {
        foldable_bytes_ -= result.type().bytes();
        outputs.push_back(constant(result));
      }
      if (is_tracing()) trace_->add_leaf(node, outputs, Fate::folded);
      return outputs;
    }
    outputs = Builder::append(node, output_count);
    for (size_t i = 0; i < output_count; ++i) {
      graph_.values[outputs[i].id()].type = context.outputs()[i].type;
    }
    if (is_tracing()) trace_->add_leaf(node, outputs, Fate::kept);
    return outputs;
  }

  Tensor value_of(ValueId id) override {
    if (!graph_.constant(id) && id < inputs_.size()) take_constant(id);
    if (!graph_.constant(id)) throw ValueComesFromData{this};
    if (is_tracing()) trace_->add_read(id);
    return graph_.constant(id);
  }

  bool allows_fused_operators() const override { return options_.is_for_plan; }

  void take_constant(ValueId input) {
    Value& value = graph_.values[input];
    auto& [data, source, was_missed] = inputs_[input];
    if (source) {
      value.constant = outer_->value_of(source.id());
    } else if (data != nullptr || value.type->bytes() == 0) {
      value.constant = Tensor::copy_of({*value.type, data});
    } else {
      was_missed = true;
    }
  }

  Graph specialize_subgraph(const Graph& graph, std::span<const SubgraphInput> inputs) override {
    require(inputs.size() == graph.inputs.size(), "the subgraph takes {} inputs, not {}",
            graph.inputs.size(), inputs.size());
    Specializer inner(kernels_, {.folds = options_.folds}, this);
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

  /// Makes the values that `later` needs from this graph its inputs, and this graph's outputs.
  /// Returns the inputs that it gets directly.
  std::vector<size_t> connect(Graph& later) {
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
    const auto is_passed = [&](ValueId id) {
      return needed[id] && (!graph_.constant(id) || graph_.varies(id));
    };
    const auto pass = [&](ValueId id, std::optional<size_t> state) {
      const bool is_constant = static_cast<bool>(std::exchange(later.values[id].constant, {}));
      later.inputs.push_back({later.values[id].name, id, {}, state, is_constant});
    };
    // A state whose elements inference has missed lies on a device.
    const auto is_forwarded = [&](ValueId id) {
      return options_.is_for_plan && id < inputs_.size() &&
             !(graph_.inputs[id].state && inputs_[id].was_missed) &&
             std::ranges::find(options_.device_inputs, id) == options_.device_inputs.end();
    };
    for (ValueId id = 0; id < needed.size(); ++id) {
      if (is_passed(id) && !is_forwarded(id)) pass(id, {});
    }
    graph_.outputs = later.inputs;
    std::vector<size_t> forwarded;
    for (ValueId id = 0; id < inputs_.size(); ++id) {
      if (!is_passed(id) || !is_forwarded(id)) continue;
      pass(id, graph_.inputs[id].state);
      forwarded.push_back(id);
    }
    later.remove_dead_code();
    return forwarded;
  }

  const dnn::Kernels& kernels_;
  SpecializeOptions options_;
  std::optional<ShapeTrace> trace_;
  /// The operator of the source's node that is being inferred.
  const Operator* source_ = nullptr;
  Specializer* outer_;
  /// Else it folds one node at load.
  bool is_planning_ = false;
  std::vector<Input> inputs_;
  std::vector<Node> postponed_;
  int64_t folding_limit_ = kFoldedBytes;
  int64_t foldable_bytes_ = kFoldedBytes;
};

}  // namespace

Specialization specialize(const Graph& graph, std::span<const TensorView> inputs,
                          const dnn::Kernels& kernels, const SpecializeOptions& options) {
  Specializer specializer(kernels, options);
  for (size_t i = 0; i < inputs.size(); ++i) specializer.add_input(graph.inputs.at(i), inputs[i]);
  specializer.add_nodes(graph);
  if (kCanRefit && options.folds != nullptr) options.folds->forget_unused();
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
  Specializer specializer(kernels, {});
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
