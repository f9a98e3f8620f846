#include "graph/specialize.h"

#include <algorithm>

#include "graph/evaluate.h"

namespace wrenlite {
namespace {

// A folded result is kept for good, so it may not be much larger than what it replaces.
constexpr int64_t kFoldingAllowance = int64_t{4} << 20;
constexpr int64_t kFoldingGrowth = 8;

/// Unwinds an operator that asked for a value which only a run can give.
struct ValueComesFromData {};

/// An Error that already names its node, so that the composites around it add nothing.
class NodeError : public Error {
 public:
  using Error::Error;
};

/// A builder that infers each node as it is added. Nodes that it cannot infer yet stay as they
/// are, with outputs of unknown type.
class Specializer final : public Builder {
 public:
  explicit Specializer(const dnn::Kernels& kernels) : kernels_(kernels) {}

  /// Inputs come before all other values, so their ids are their indices.
  Var typed_input(const Port& port, const TensorView& view) {
    const Var var = input(port.name, port.declared);
    graph_.values[var.id()].type = view.type;
    inputs_.push_back(view);
    return var;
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
  std::vector<Var> append(Node node, size_t output_count) override {
    const auto is_typed = [&](ValueId id) { return id == kNoValue || graph_.values[id].type; };
    if (std::all_of(node.inputs.begin(), node.inputs.end(), is_typed)) {
      try {
        return infer(node, output_count);
      } catch (const ValueComesFromData&) {
        // Falls through to be postponed.
      } catch (const NodeError&) {
        throw;
      } catch (const Error& error) {
        throw NodeError(fmt::format("{}: {}", node, error.what()));
      }
    }
    std::vector<Var> outputs = Builder::append(std::move(node), output_count);
    postponed_.push_back(std::move(graph_.nodes.back()));
    graph_.nodes.pop_back();
    return outputs;
  }

  std::vector<Var> infer(const Node& node, size_t output_count) {
    const auto resolve = [this](ValueId id) { return value_of(id); };
    std::vector<Var> outputs = node.op.expand(ExpandContext(*this, node, output_count, resolve));
    if (!outputs.empty()) {
      require(outputs.size() >= output_count, "it has {} outputs, not {}", outputs.size(),
              output_count);
      outputs.resize(output_count);
      return outputs;
    }

    InferContext context(*this, node, output_count, resolve);
    node.op.infer(context);
    for (size_t i = 0; i < output_count; ++i) {
      require(context.outputs()[i].is_set, "it has no output {}", i);
    }
    if (is_worth_folding(node, context)) {
      std::vector<Tensor> inputs;
      for (const ValueId id : node.inputs) inputs.push_back(graph_.constant(id));
      for (const Tensor& result : evaluate(node.op, inputs, context.outputs(), kernels_)) {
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

  Tensor value_of(ValueId id) {
    Value& value = graph_.values[id];
    if (!value.constant && id < inputs_.size() &&
        (inputs_[id].data != nullptr || inputs_[id].type.bytes() == 0)) {
      value.constant = Tensor::copy_of(inputs_[id]);
    }
    if (!value.constant) throw ValueComesFromData();
    return value.constant;
  }

  bool is_worth_folding(const Node& node, const InferContext& context) const {
    if (node.op.is_random()) return false;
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
    for (auto node = later.nodes.rbegin(); node != later.nodes.rend(); ++node) {
      bool is_live = false;
      for (const ValueId id : node->outputs) {
        is_live = is_live || needed[id];
        needed[id] = false;
      }
      for (const ValueId id : node->inputs) {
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
  std::vector<TensorView> inputs_;
  std::vector<Node> postponed_;
};

}  // namespace

Specialization specialize(const Graph& graph, std::span<const TensorView> inputs,
                          const dnn::Kernels& kernels) {
  Specializer specializer(kernels);
  std::vector<Var> arguments;
  for (size_t i = 0; i < inputs.size(); ++i) {
    arguments.push_back(specializer.typed_input(graph.inputs.at(i), inputs[i]));
  }
  const std::vector<Var> results = specializer.inline_graph(graph, arguments);
  for (size_t i = 0; i < results.size(); ++i) specializer.output(graph.outputs[i].name, results[i]);
  return specializer.split();
}

std::vector<Tensor> fold(const Graph& graph, const Node& node, const dnn::Kernels& kernels) {
  Specializer specializer(kernels);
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
