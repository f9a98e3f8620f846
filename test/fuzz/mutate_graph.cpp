// Changes a model as a graph. A .wren file can hold any graph, so this reaches operators with
// attributes and operands that no importer would give them.

#include <algorithm>

#include "formats/import.h"
#include "formats/wren/save.h"
#include "graph/editor.h"
#include "lite/src/files.h"
#include "ops/control/control_flow.h"
#include "ops/expr.h"
#include "ops/gradients/backpropagate.h"
#include "ops/shape/view.h"
#include "test/fuzz/elements.h"
#include "test/fuzz/mutators.h"
#include "test/wren/tape.h"

namespace wrenlite::fuzz {
namespace {

class GraphMutator {
 public:
  GraphMutator(const Graph& donor, Dice& dice) : donor_(donor), dice_(dice) {}

  void mutate(Graph& graph) {
    require(!graph.nodes.empty() && !graph.outputs.empty(), "there is nothing to change");
    Node& node = dice_.pick(graph.nodes);
    switch (dice_.below(16)) {
      case 0: return rewire(graph, node);
      case 1:
        return node.outputs.size() > 1 ? drop_an_output(graph, node) : add_an_output(graph, node);
      case 2: return replace_operator(node);
      case 3:
      case 4: return put_before(graph, node);
      case 5: return wrap(graph);
      case 6:
      case 7: return change_an_extent_everywhere(graph);
      case 8:
      case 9:
      case 10:
      case 11: return change_an_operand(graph, node);
      default: return change_an_attribute(node);
    }
  }

 private:
  DType any_dtype() {
    return static_cast<DType>(dice_.below(static_cast<int>(DType::boolean) + 1));
  }
  int64_t any_extent(int64_t old) { return std::max<int64_t>(dice_.integer(old), 0); }

  void change(TensorType& type) {
    Shape& shape = type.shape;
    const int64_t choice = shape.rank() == 0 ? dice_.below(2) : dice_.below(6);
    const auto axis = static_cast<int>(dice_.below(std::max(shape.rank(), 1)));
    if (choice == 0) type.dtype = any_dtype();
    if (choice == 1) shape.insert(axis, dice_.below(3));
    if (choice == 2) shape.erase(axis);
    if (choice > 2) shape[axis] = any_extent(shape[axis]);
  }

  static void set_constant(Value& value, const Tensor& tensor) {
    value.constant = tensor;
    value.type = tensor.type();
  }

  void retype(Value& value, const TensorType& type) {
    require(type.bytes() <= 16384, "it would not fit a test case");
    const Tensor tensor(type);
    fill(type.dtype, tensor.data(), tensor.size(), dice_);
    set_constant(value, tensor);
  }

  void change_an_operand(Graph& graph, const Node& node) {
    const ValueId id = node.inputs.empty() ? kNoValue : dice_.pick(node.inputs);
    if (const Tensor old = graph.constant(id)) {
      TensorType type = old.type();
      if (old.size() == 0 || dice_.one_in(is_float(type.dtype) ? 2 : 5)) {
        change(type);
        return retype(graph.values[id], type);
      }
      const Tensor copy = Tensor::copy_of(old.view());
      make_odd(type.dtype, copy.data(), dice_.below(copy.size()), dice_);
      return set_constant(graph.values[id], copy);
    }
    require(!graph.inputs.empty(), "there is nothing to change");
    const auto input = graph.inputs.begin() + dice_.below(std::ssize(graph.inputs));
    TensorType type = input->declared.complete().value_or(TensorType{DType::f32, {2, 3}});
    if (dice_.one_in(4)) {
      retype(graph.values[input->value], type);
      graph.inputs.erase(input);
    } else {
      change(type);
      input->declared = {type.dtype, type.shape};
    }
  }

  /// Operands that agreed still do, so this reaches the kernels with empty and odd shapes.
  void change_an_extent_everywhere(Graph& graph) {
    const int64_t old = 1 + dice_.below(6);
    const int64_t extent = dice_.one_in(3) ? 0 : any_extent(old);
    const auto replace = [&](Shape& shape) {
      std::replace(shape.begin(), shape.end(), old, extent);
    };
    for (Port& input : graph.inputs) {
      if (input.declared.shape) replace(*input.declared.shape);
    }
    for (Value& value : graph.values) {
      if (!value.constant ||
          (value.constant.dtype() == DType::i64 && value.constant.shape().rank() < 2))
        continue;
      TensorType type = value.constant.type();
      replace(type.shape);
      if (type != value.constant.type()) retype(value, type);
    }
  }

  void change_an_attribute(Node& node) {
    test::Tape tape;
    formats::wren::write_attributes(tape, node.op);
    const auto item = tape.items.begin() + dice_.below(std::ssize(tape.items));
    if (auto* word = std::get_if<int64_t>(&*item)) {
      const bool is_float = *word > 1 << 28 && *word <= UINT32_MAX;
      *word = is_float ? std::bit_cast<uint32_t>(static_cast<float>(dice_.real()))
                       : dice_.integer(*word);
    } else if (auto* text = std::get_if<std::string>(&*item)) {
      *text = dice_.one_in(4) ? mutate_bytes(*text) : donors_text();
    } else if (auto* subgraph = std::get_if<Subgraph>(&*item)) {
      Graph copy = **subgraph;
      mutate(copy);
      *subgraph = std::make_shared<const Graph>(std::move(copy));
    } else if (auto* length = std::get_if<size_t>(&*item)) {
      // Right for a list of numbers. Anything else is refused as it is read back.
      const bool shrinks = *length > 0 && dice_.one_in(2);
      *length += shrinks ? -1 : 1;
      shrinks ? tape.items.erase(item + 1) : tape.items.emplace(item + 1, dice_.integer(1));
    }
    tape.rewind();
    node.op = formats::wren::read_operator(tape, node.op.name());
  }

  std::string donors_text() {
    test::Tape tape;
    for (const Node& node : donor_.nodes) formats::wren::write_attributes(tape, node.op);
    std::vector<std::string> texts = {""};
    for (const auto& item : tape.items) {
      if (const auto* text = std::get_if<std::string>(&item)) texts.push_back(*text);
    }
    return dice_.pick(texts);
  }

  void replace_operator(Node& node) {
    if (!donor_.nodes.empty()) node.op = dice_.pick(donor_.nodes).op;
  }

  void rewire(const Graph& graph, Node& node) {
    const Node& earlier = graph.nodes[dice_.below(&node - graph.nodes.data() + 1)];
    const std::vector<ValueId>& values = &earlier == &node ? earlier.inputs : earlier.outputs;
    const size_t index = dice_.below(std::ssize(node.inputs) + 1);
    if (index + 1 == node.inputs.size() && dice_.one_in(2)) return node.inputs.pop_back();
    node.set_input(index, values.empty() || dice_.one_in(4) ? kNoValue : dice_.pick(values));
  }

  static void drop_an_output(Graph& graph, Node& node) {
    std::erase_if(graph.outputs,
                  [&](const Port& port) { return port.value == node.outputs.back(); });
    node.outputs.pop_back();
  }

  void add_an_output(Graph& graph, Node& node) {
    if (dice_.one_in(2)) node.outputs.push_back(graph.add_value({}));
    graph.outputs.push_back({"added", node.outputs.back()});
  }

  /// Most of these keep the shape, and change how the value lies in memory.
  Var disguised(Var x) {
    const int64_t axis = dice_.below(4) - 2;
    switch (dice_.below(7)) {
      case 0: return slice(x, axis, -1, INT64_MIN, -1);
      case 1: return x.builder().add(ops::Expand{}, {slice(x, axis, 0, 1), shape_of(x)});
      case 2: return slice(concat({x, x}, axis), axis, 0, INT64_MAX, 2);
      case 3: return transpose(x.builder().add(ops::Copy{}, {transpose(x, {})}), {});
      case 4: return slice(x, axis, 0, dice_.below(2));
      case 5: return cast(x, any_dtype());
      default: return x + x;
    }
  }

  /// Puts new nodes between a node and one of its inputs.
  void put_before(Graph& graph, const Node& node) {
    const int64_t position = &node - graph.nodes.data();
    const int64_t old_count = std::ssize(graph.nodes);
    const size_t index = dice_.below(std::max<int64_t>(std::ssize(node.inputs), 1));
    Editor editor(graph);
    const Var changed = disguised({editor, node.input(index)});
    graph = editor.finish();
    graph.nodes[position].set_input(index, changed.id());
    std::rotate(graph.nodes.begin() + position, graph.nodes.begin() + old_count, graph.nodes.end());
  }

  /// Puts the graph into a loop or a branch, or goes on from its first result.
  void wrap(Graph& graph) {
    Builder builder;
    std::vector<Var> inputs;
    for (const Port& port : graph.inputs) inputs.push_back(builder.input(port.name, port.declared));
    const auto call = [&](const std::vector<Var>& arguments) {
      return arguments.at(0).builder().inline_graph(graph, arguments);
    };
    std::vector<Var> results;
    switch (dice_.below(5)) {
      case 0: results = in_a_loop(builder, inputs, graph); break;
      case 1:
        results = if_else(builder.input("if", {DType::boolean, Shape()}), inputs, call, call);
        break;
      case 2: results = gradients(call(inputs)[0], inputs); break;
      case 3: results = {disguised(call(inputs)[0])}; break;
      default: {
        std::vector<Var> more = {call(inputs)[0]};
        for (size_t i = 1; i < donor_.inputs.size(); ++i) {
          more.push_back(builder.input(fmt::format("more {}", i), donor_.inputs[i].declared));
        }
        results = builder.inline_graph(donor_, more);
      }
    }
    for (const Var result : results) builder.output("result", result);
    graph = builder.finish();
  }

  std::vector<Var> in_a_loop(Builder& builder, std::vector<Var> inputs, const Graph& body) {
    LoopBuilder loop(builder);
    loop.limit(dice_.one_in(2) ? builder.input("passes", {DType::i64, Shape()})
                               : builder.constant(Tensor::scalar(dice_.below(4))));
    const bool has_state = !inputs.empty() && dice_.one_in(2);
    for (Var& input : inputs)
      input = has_state && &input == inputs.data() ? loop.state(input) : loop.fixed(input);
    const Var result = loop.body().inline_graph(body, inputs)[0];
    if (has_state) loop.assign(inputs[0], result);
    loop.record(result,
                dice_.pick(std::array{ops::Record::all, ops::Record::last, ops::Record::sum}));
    return loop.finish().records;
  }

  const Graph& donor_;
  Dice& dice_;
};

}  // namespace

std::string mutate_graph(std::string_view model, std::string_view donor, Dice& dice) {
  Graph graph = formats::import_model(as_bytes(model));
  const Graph other = donor.data() == model.data() ? graph : formats::import_model(as_bytes(donor));
  GraphMutator(other, dice).mutate(graph);
  return std::string(as_text(formats::wren::to_bytes(graph)));
}

}  // namespace wrenlite::fuzz
