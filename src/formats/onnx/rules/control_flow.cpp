#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "formats/onnx/tensors.h"
#include "ops/control/if.h"
#include "ops/control/loop.h"
#include "ops/control/scan.h"

namespace wrenlite::formats::onnx {
namespace {

using Vars = std::vector<Var>;

void append(Vars& to, const Vars& more) { to.insert(to.end(), more.begin(), more.end()); }

/// A graph attribute that is being lowered. What it reads from outside follows its own inputs.
class Body {
 public:
  Body(NodeReader& n, std::string_view attribute)
      : source_(n.graph(attribute)), scope_(n.scope().environment(), builder_, &n.scope()) {}

  Builder& builder() { return builder_; }
  Scope& scope() { return scope_; }

  /// Returns the outputs for these inputs.
  std::vector<Operand> lower(const std::vector<Operand>& inputs) {
    require(source_.inputs.size() == inputs.size(), "the subgraph has {} inputs, not {}",
            source_.inputs.size(), inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) scope_.define(source_.inputs[i].name, inputs[i]);
    return scope_.lower(source_);
  }

  /// `results` stand for the outputs that lower() returned.
  Subgraph finish(const std::vector<Operand>& results) {
    for (size_t i = 0; i < results.size(); ++i) {
      const proto::ValueInfo& output = source_.outputs[i];
      require(static_cast<bool>(results[i].tensor), "output '{}' is an empty optional",
              output.name);
      builder_.output(std::string(output.name), results[i].tensor,
                      output.container.empty() ? declaration("output", output) : Declaration());
      if (results[i].shapes) builder_.output("", results[i].shapes);
    }
    return std::make_shared<const Graph>(builder_.finish());
  }

 private:
  const proto::Graph& source_;
  Builder builder_;
  Scope scope_;
};

Vars add_inputs(Builder& builder, size_t count) {
  Vars inputs(count);
  for (Var& input : inputs) input = builder.input("");
  return inputs;
}

/// One value for each tensor, and two for each sequence.
Vars flatten(const std::vector<Operand>& operands) {
  Vars values;
  for (const Operand& operand : operands) {
    require(static_cast<bool>(operand.tensor), "empty optionals cannot pass through a subgraph");
    values.push_back(operand.tensor);
    if (operand.shapes) values.push_back(operand.shapes);
  }
  return values;
}

/// Undoes flatten(), for operands of the same kinds as `like`. Further values are tensors.
std::vector<Operand> unflatten(const Vars& values, const std::vector<Operand>& like) {
  std::vector<Operand> operands;
  for (size_t i = 0; i < values.size(); ++i) {
    const bool is_sequence = operands.size() < like.size() && like[operands.size()].shapes;
    operands.emplace_back(values[i]);
    if (is_sequence) operands.back().shapes = values[++i];
  }
  return operands;
}

/// `given` must begin with operands of the kinds in `like`, and have only tensors after those.
void require_same_kinds(const std::vector<Operand>& given, const std::vector<Operand>& like) {
  require(given.size() >= like.size(), "the subgraph has too few outputs");
  for (size_t i = 0; i < given.size(); ++i) {
    const bool is_sequence = i < like.size() && like[i].shapes;
    require(static_cast<bool>(given[i].shapes) == is_sequence,
            "a subgraph must give a {} as result {}", is_sequence ? "sequence" : "tensor", i);
  }
}

void if_rule(NodeReader& n) {
  Body then_branch(n, "then_branch");
  Body else_branch(n, "else_branch");
  // Both branches take all that either of them reads, in one order.
  const std::vector<Operand> then_results = then_branch.lower({});
  for (const Var outer : then_branch.scope().captured()) else_branch.scope().capture(outer);
  const std::vector<Operand> else_results = else_branch.lower({});
  for (const Var outer : else_branch.scope().captured()) then_branch.scope().capture(outer);
  require_same_kinds(then_results, else_results);
  require_same_kinds(else_results, then_results);

  Vars inputs = {n.input(0)};
  append(inputs, then_branch.scope().captured());
  const ops::If op{then_branch.finish(then_results), else_branch.finish(else_results)};
  const Vars outputs = n.builder().add(op, inputs, op.then_branch->outputs.size());
  for (const Operand& output : unflatten(outputs, then_results)) n.gives(output);
}

void loop(NodeReader& n) {
  std::vector<Operand> states;
  for (size_t i = 2; i < n.input_count(); ++i) states.push_back(n.operand(i));
  const Vars first_states = flatten(states);

  Body body(n, "body");
  const Var counter = body.builder().input("");
  std::vector<Operand> arguments =
      unflatten(add_inputs(body.builder(), first_states.size()), states);
  // A pass is made only while the condition holds.
  const Var holds = body.builder().constant(Tensor::scalar(true));
  arguments.insert(arguments.begin(), {counter, holds});
  std::vector<Operand> results = body.lower(arguments);
  require_same_kinds(results, {arguments.begin() + 1, arguments.end()});
  const bool only_counts = n.optional_input(0) && !n.optional_input(1);
  if (only_counts) results[0] = holds;

  Vars inputs = {n.optional_input(0), n.optional_input(1)};
  append(inputs, first_states);
  append(inputs, body.scope().captured());
  const ops::Loop op{body.finish(results), std::ssize(first_states),
                     std::vector(results.size() - 1 - states.size(), ops::Record::all)};
  const Vars outputs = n.builder().add(op, inputs, op.body->outputs.size() - 1);
  for (const Operand& output : unflatten(outputs, states)) n.gives(output);
}

std::vector<ops::ScanAxis> read_scan_axes(NodeReader& n, size_t count, std::string_view axes_name,
                                          std::string_view directions_name) {
  const std::vector<int64_t> axes = n.integers(axes_name);
  const std::vector<int64_t> directions = n.integers(directions_name);
  require(
      (axes.empty() || axes.size() == count) && (directions.empty() || directions.size() == count),
      "{} and {} must have {} entries", axes_name, directions_name, count);
  std::vector<ops::ScanAxis> result(count);
  for (size_t i = 0; i < count; ++i)
    result[i] = {axes.empty() ? 0 : axes[i], !directions.empty() && directions[i] != 0};
  return result;
}

/// A Scan that runs `op` on each entry of a batch. Its fixed inputs have no batch axis.
ops::Scan batched(const ops::Scan& op) {
  Builder body;
  const size_t outputs = op.body->outputs.size();
  for (const Var y : body.add(op, add_inputs(body, op.body->inputs.size()), outputs))
    body.output("", y);
  return {.body = std::make_shared<const Graph>(body.finish()),
          .scanned = std::vector<ops::ScanAxis>(op.state_count + op.scanned.size()),
          .stacked = std::vector<ops::ScanAxis>(outputs)};
}

void scan(NodeReader& n) {
  // In opset 8 the inputs have a batch axis, and come after the sequences' lengths.
  const bool has_batch = n.opset() < 9;
  Vars inputs = n.inputs(has_batch ? 1 : 0);
  const int64_t scanned = n.integer("num_scan_inputs");
  require(scanned >= 1 && scanned <= std::ssize(inputs), "it cannot scan {} of {} inputs", scanned,
          inputs.size());
  const std::vector<Operand> states(inputs.size() - scanned);

  Body body(n, "body");
  const std::vector<Operand> results =
      body.lower(unflatten(add_inputs(body.builder(), inputs.size()), {}));
  require_same_kinds(results, states);
  append(inputs, body.scope().captured());
  const ops::Scan op{body.finish(results), std::ssize(states),
                     read_scan_axes(n, scanned, "scan_input_axes",
                                    has_batch ? "directions" : "scan_input_directions"),
                     read_scan_axes(n, results.size() - states.size(), "scan_output_axes",
                                    "scan_output_directions")};
  n.becomes(has_batch ? batched(op) : op, inputs);
}

constexpr Rule kControlFlowRules[] = {
    {"If", if_rule},
    {"Loop", loop},
    {"Scan", scan},
};

}  // namespace

Rules control_flow_rules() { return selected_rules<"onnx", kControlFlowRules>(); }

}  // namespace wrenlite::formats::onnx
