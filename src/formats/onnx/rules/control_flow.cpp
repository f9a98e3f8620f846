#include "formats/onnx/rules/common.h"
#include "ops/if.h"
#include "ops/loop.h"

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

 private:
  const proto::Graph& source_;
  Builder builder_;
  Scope scope_;
};

Subgraph finish(Builder& builder, const Vars& outputs) {
  for (const Var output : outputs) builder.output("", output);
  return std::make_shared<const Graph>(builder.finish());
}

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
  const ops::If op{finish(then_branch.builder(), flatten(then_results)),
                   finish(else_branch.builder(), flatten(else_results))};
  const Vars outputs = n.builder().add(op, inputs, op.then_branch->outputs.size());
  for (const Operand& output : unflatten(outputs, then_results)) n.gives(output);
}

/// Adds a Loop. `results` are the body's next states and then the values to stack.
Vars add_loop(Builder& outer, const Vars& inputs, size_t state_count, Builder& body, Var go_on,
              Vars results) {
  const size_t output_count = results.size();
  require(output_count >= state_count, "the subgraph has too few outputs");
  results.insert(results.begin(), go_on ? go_on : body.constant(Tensor::scalar(true)));
  const ops::Loop op{finish(body, results), static_cast<int64_t>(state_count),
                     std::vector(output_count - state_count, ops::Record::all)};
  return outer.add(op, inputs, output_count);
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
  arguments.insert(arguments.begin(), {counter, body.builder().constant(Tensor::scalar(true))});
  std::vector<Operand> results = body.lower(arguments);
  require(!results.empty(), "the subgraph has too few outputs");
  const Var go_on = n.optional_input(1) || !n.optional_input(0) ? results[0].tensor : Var();
  results.erase(results.begin());
  require_same_kinds(results, states);

  Vars inputs = {n.optional_input(0), n.optional_input(1)};
  append(inputs, first_states);
  append(inputs, body.scope().captured());
  const Vars outputs =
      add_loop(n.builder(), inputs, first_states.size(), body.builder(), go_on, flatten(results));
  for (const Operand& output : unflatten(outputs, states)) n.gives(output);
}

/// Calls `step` for each index along the first axis of the scanned inputs. `inputs` are the states,
/// then the scanned ones, then the fixed ones; `step` gets them in that order, the middle ones
/// sliced.
Vars scan(const Vars& inputs, size_t state_count, size_t scanned_count,
          FunctionRef<Vars(Builder&, const Vars&)> step) {
  Builder body;
  const Var counter = body.input("");
  Vars arguments = add_inputs(body, inputs.size());
  for (Var& scanned : std::span(arguments).subspan(state_count, scanned_count))
    scanned = gather(scanned, counter, 0);
  // The longest input decides, so that a shorter one is an error rather than going unnoticed.
  Var length = extent_of(inputs[state_count], 0);
  for (size_t i = 1; i < scanned_count; ++i)
    length = binary(BinaryFunction::max, length, extent_of(inputs[state_count + i], 0));
  Vars loop_inputs = {length, Var()};
  append(loop_inputs, inputs);
  return add_loop(length.builder(), loop_inputs, state_count, body, {}, step(body, arguments));
}

/// Entry `index` of an optional list of axes or directions.
int64_t entry(NodeReader& n, std::string_view attribute, size_t index) {
  const std::vector<int64_t> list = n.integers(attribute);
  require(list.empty() || index < list.size(), "attribute '{}' is too short", attribute);
  return list.empty() ? 0 : list[index];
}

Var reversed_if(bool condition, Var x) { return condition ? slice(x, 0, -1, INT64_MIN, -1) : x; }

/// Moves `axis` to the front, or the first axis to `axis`. The rank is not known yet.
Var move_axis(Var x, int64_t axis, bool to_front) {
  if (axis == 0) return x;
  const Var shape = shape_of(x);
  const int64_t after = axis == -1 ? kMaxRank : axis + 1;
  const Var first = slice(shape, 0, 0, to_front ? axis : 1);
  const Var second = slice(shape, 0, to_front ? axis : 1, after);
  const Var rest = slice(shape, 0, after, kMaxRank);
  const auto size = [](Var extents) { return reduce(Reduction::product, extents, {}); };
  const Var blocks = reshape_to(x, concat({size(first), size(second), size(rest)}, 0));
  return reshape_to(transpose(blocks, {1, 0, 2}), concat({second, first, rest}, 0));
}

void scan_rule(NodeReader& n) {
  // In opset 8 all inputs have a batch axis, and come after the sequences' lengths.
  const bool is_batched = n.opset() < 9;
  Vars inputs = n.inputs(is_batched ? 1 : 0);
  const size_t own_count = inputs.size();
  const size_t scanned_count = n.integer("num_scan_inputs");
  require(scanned_count >= 1 && scanned_count <= own_count, "it cannot scan {} of {} inputs",
          scanned_count, own_count);
  const size_t state_count = own_count - scanned_count;

  Body body(n, "body");
  const std::vector<Operand> results =
      body.lower(unflatten(add_inputs(body.builder(), own_count), {}));
  require_same_kinds(results, {});
  append(inputs, body.scope().captured());
  const Subgraph step = finish(body.builder(), flatten(results));

  const auto scan_one = [&](Builder&, Vars values) {
    for (size_t i = 0; i < scanned_count; ++i) {
      Var& x = values[state_count + i];
      x = move_axis(x, entry(n, "scan_input_axes", i), true);
      x = reversed_if(entry(n, is_batched ? "directions" : "scan_input_directions", i) != 0, x);
    }
    Vars outputs =
        scan(values, state_count, scanned_count, [&](Builder& builder, const Vars& arguments) {
          return builder.inline_graph(*step, arguments);
        });
    for (size_t i = 0; state_count + i < outputs.size(); ++i) {
      Var& y = outputs[state_count + i];
      y = move_axis(reversed_if(entry(n, "scan_output_directions", i) != 0, y),
                    entry(n, "scan_output_axes", i), false);
    }
    return outputs;
  };
  for (const Var output :
       is_batched ? scan(inputs, 0, own_count, scan_one) : scan_one(n.builder(), inputs))
    n.gives(output);
}

constexpr Rule kRules[] = {
    {"If", if_rule},
    {"Loop", loop},
    {"Scan", scan_rule},
};

}  // namespace

Rules control_flow_rules() { return kRules; }

}  // namespace wrenlite::formats::onnx
