// Whatever element-wise arithmetic leads from one tensor of bytes to another has only 256 results,
// so it becomes a table. A table that changes nothing, as between two equal conversions, goes.

#include <algorithm>
#include <numeric>

#include "dnn/reference/kernels.h"
#include "graph/specialize.h"
#include "ops/elementwise/elementwise.h"
#include "ops/fused/quantized.h"
#include "ops/quantized/quantize.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

constexpr int64_t kEntries = 256;
// It bounds the recursion. A quantised GELU is 15 operators deep.
constexpr int kMaxDepth = 32;
// So many passes of plain arithmetic on bytes are faster than a table.
constexpr int kCheapDepth = 2;

bool is_elementwise(const Operator& op) {
  return op.as<ops::Dequantize>() || op.as<ops::Quantize>() || op.as<ops::Unary>() ||
         op.as<ops::Binary>() || op.as<ops::Cast>() || op.as<ops::Where>();
}

/// Such an operator keeps the type of its operands.
bool is_one_instruction(const Operator& op) {
  using enum dnn::BinaryFunction;
  const auto* binary = op.as<ops::Binary>();
  if (binary == nullptr) return op.as<ops::Unary>() != nullptr;
  const dnn::BinaryFunction function = binary->function;
  return function <= mul || function == min || function == max ||
         (function >= bit_and && function <= bit_xor);
}

Tensor every_byte(DType dtype) {
  Tensor bytes({dtype, {kEntries}});
  auto* first = static_cast<uint8_t*>(bytes.data());
  std::iota(first, first + kEntries, 0);
  return bytes;
}

class Tabulator {
 public:
  explicit Tabulator(Graph& graph) : graph_(graph), functions_(graph.values.size()) {}

  void run() {
    std::vector<ValueId> stand_ins(graph_.values.size());
    std::iota(stand_ins.begin(), stand_ins.end(), 0);
    std::vector<Node> nodes = graph_.nodes;
    for (size_t index = 0; index < nodes.size(); ++index) {
      Node& node = nodes[index];
      for (ValueId& input : node.inputs) {
        if (input != kNoValue) input = stand_ins[input];
      }
      if (!note_function(graph_.nodes[index])) continue;
      const ValueId y = node.outputs[0];
      const DType dtype = graph_.type(y).dtype;
      if (!dnn::is_byte(dtype)) continue;
      const ValueId x = stand_ins[functions_[y].bytes];
      const Tensor table = table_of(y);
      if (graph_.type(x).dtype == dtype && table.to_ints() == every_byte(dtype).to_ints())
        stand_ins[y] = x;
      if (functions_[y].is_cheap) continue;
      node = {ops::Lookup{}, {x, graph_.add_constant(table)}, {y}, node.name};
    }
    graph_.nodes = std::move(nodes);
  }

 private:
  /// How a value depends on one tensor of bytes alone, if it does.
  struct Function {
    ValueId bytes = kNoValue;
    const Node* node = nullptr;
    int depth = 0;
    bool is_cheap = false;
    Tensor table;
  };

  bool is_scalar(ValueId value) const {
    return graph_.constant(value) && graph_.constant(value).size() == 1;
  }

  bool has_varying_parameter(const Node& node) const {
    return (node.op.as<ops::Dequantize>() || node.op.as<ops::Quantize>()) &&
           !(is_scalar(node.inputs[1]) && is_scalar(node.inputs[2]));
  }

  bool note_function(const Node& node) {
    if (!is_elementwise(node.op) || has_varying_parameter(node)) return false;
    Function function{.node = &node, .is_cheap = is_one_instruction(node.op)};
    for (const ValueId input : node.inputs) {
      if (input == kNoValue || is_scalar(input)) continue;
      const Function& known = functions_[input];
      const ValueId bytes = known.node != nullptr ? known.bytes : input;
      if (!dnn::is_byte(graph_.type(bytes).dtype) ||
          graph_.type(bytes).shape != graph_.type(node.outputs[0]).shape ||
          (function.bytes != kNoValue && function.bytes != bytes) || known.depth == kMaxDepth)
        return false;
      function.bytes = bytes;
      function.depth = std::max(function.depth, known.depth + 1);
      if (known.node != nullptr && (!known.is_cheap || known.depth == kCheapDepth))
        function.is_cheap = false;
    }
    if (function.bytes == kNoValue) return false;
    functions_[node.outputs[0]] = function;
    return true;
  }

  /// From the reference kernels, so that it is the same on every processor.
  Tensor table_of(ValueId value) {
    if (is_scalar(value)) return graph_.constant(value).reshaped({});
    Function& function = functions_[value];
    if (function.node == nullptr) return every_byte(graph_.type(value).dtype);
    if (function.table) return function.table;
    Graph operands;
    Node node = *function.node;
    for (ValueId& input : node.inputs) {
      if (input != kNoValue) input = operands.add_constant(table_of(input));
    }
    return function.table = fold(operands, node, dnn::reference_kernels()).at(0);
  }

  Graph& graph_;
  std::vector<Function> functions_;
};

}  // namespace

void tabulate_byte_functions(Graph& graph) { Tabulator(graph).run(); }

}  // namespace wrenlite::passes
