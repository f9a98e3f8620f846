// Finds products of floats with dequantised constants, and look-ups in such constants, and makes
// them read the integers, so that the floats never exist.

#include <map>
#include <utility>

#include "dnn/core/budget.h"
#include "dnn/core/quantized.h"
#include "dnn/reference/kernels.h"
#include "graph/fold_cache.h"
#include "graph/specialize.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/layers/matmul.h"
#include "ops/shape/view.h"
#include "passes/encode_weights.h"
#include "passes/matcher.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

// Exporters put no more steps than this between a constant and its Dequantize.
constexpr int kMaxFoldingDepth = 3;

bool are_tied(const QuantizedWeights& a, const QuantizedWeights& b) {
  return a.bytes.storage() == b.bytes.storage() && a.unpack == b.unpack && a.op.axis == b.op.axis &&
         a.op.block_size == b.op.block_size && are_same_constant(a.scale, b.scale) &&
         are_same_constant(a.zero_point, b.zero_point);
}

class Rewriter {
 public:
  explicit Rewriter(Graph& graph) : graph_(graph), matcher_(graph) {}

  void rewrite(Node& node) {
    if (node.outputs.size() != 1 || node.input(0) == kNoValue || node.input(1) == kNoValue) return;
    if (const auto* product = node.op.as<ops::MatMul>(); product && !product->transpose_a) {
      const bool has_integer_input = matcher_.producer<ops::Dequantize>(node.inputs[0]) != nullptr;
      const Encoded* b = find(node.inputs[1], product->transpose_b ? 1 : 0, has_integer_input);
      if (b == nullptr) return;
      node.op = ops::WeightOnlyMatMul{b->matrix, product->activation,
                                      product->may_quantize_a && dnn::InputBlock::suits(b->matrix)};
      node.inputs = {node.inputs[0], b->codes,  node.input(2),
                     node.input(3),  b->scales, b->zero_points};
    } else if (const auto* gather = node.op.as<ops::Gather>(); gather && gather->axis == 0) {
      const Encoded* table = find(node.inputs[0], 1, false);
      if (table == nullptr) return;
      node.op = ops::WeightOnlyGather{table->matrix};
      node.inputs = {node.inputs[1], table->codes, table->scales, table->zero_points};
    }
  }

 private:
  struct Encoded {
    dnn::CodedMatrix matrix;
    ValueId codes;
    ValueId scales;
    ValueId zero_points;
  };

  struct Table {
    QuantizedWeights weights;
    int depth_axis;
    Encoded encoded;
  };

  /// This pass comes before fold_constants(), which would unpack the weights.
  Tensor folded(ValueId value, int depth = kMaxFoldingDepth) const {
    if (value == kNoValue || graph_.constant(value)) return graph_.constant(value);
    const Node* source = matcher_.producer(value);
    if (depth == 0 || source == nullptr) return {};
    Node node = *source;
    if (node.outputs.size() != 1 || node.inputs.size() > kMaxFoldingDepth) return {};
    Graph operands;
    for (ValueId& input : node.inputs) {
      if (input == kNoValue) continue;
      const Tensor constant = folded(input, depth - 1);
      if (!constant) return {};
      input = operands.add_constant(constant);
    }
    const std::vector<Tensor> results = fold(operands, node, dnn::reference_kernels());
    return results.empty() ? Tensor() : results[0];
  }

  std::optional<QuantizedWeights> read_weights(const Node& dequantize) const {
    const Node* unpack = matcher_.producer<ops::UnpackBits>(dequantize.input(0));
    QuantizedWeights weights{.op = *dequantize.op.as<ops::Dequantize>(),
                             .bytes = folded((unpack ? *unpack : dequantize).input(0)),
                             .scale = folded(dequantize.input(1)),
                             .zero_point = folded(dequantize.input(2))};
    if (!weights.bytes || !weights.scale ||
        (dequantize.input(2) != kNoValue && !weights.zero_point))
      return std::nullopt;
    const DType dtype = weights.bytes.dtype();
    if (!dnn::is_byte(dtype)) return std::nullopt;
    weights.unpack = {8, dtype == DType::i8, weights.bytes.shape()};
    if (unpack != nullptr) {
      weights.unpack = *unpack->op.as<ops::UnpackBits>();
      weights.unpack.verify(weights.bytes.type());
    }
    return weights;
  }

  /// Null unless `value` is a dequantised constant that the weight-only kernels can read.
  const Encoded* find(ValueId value, int depth_axis, bool has_integer_input) {
    if (const Node* transpose = matcher_.producer<ops::Transpose>(value)) {
      const Dims& order = transpose->op.as<ops::Transpose>()->permutation;
      if (order.rank() != 0 && order != Dims{1, 0}) return nullptr;
      value = transpose->input(0);
      depth_axis = 1 - depth_axis;
    }
    if (const Node* cast = matcher_.producer<ops::Cast>(value);
        cast != nullptr && cast->op.as<ops::Cast>()->to == DType::f32) {
      value = cast->input(0);
    }
    const Node* dequantize = matcher_.producer<ops::Dequantize>(value);
    if (dequantize == nullptr) return nullptr;
    // The integer kernels take a product of two quantised operands, unless it has blocks.
    if (has_integer_input && dequantize->op.as<ops::Dequantize>()->block_size == 0) return nullptr;
    checkpoint();
    const auto [entry, is_new] = encoded_.try_emplace({value, depth_axis});
    if (is_new) entry->second = encode(*dequantize, depth_axis);
    if (!entry->second) return nullptr;
    return &*entry->second;
  }

  std::optional<Encoded> encode(const Node& dequantize, int depth_axis) {
    std::optional<QuantizedWeights> weights;
    try {
      weights = read_weights(dequantize);
    } catch (const Error&) {
      return std::nullopt;  // The node fails with its name if a plan reaches it.
    }
    if (!weights) return std::nullopt;
    if (table_ && table_->depth_axis == depth_axis && are_tied(table_->weights, *weights))
      return table_->encoded;
    const auto encoded = encode_weights(*weights, depth_axis);
    if (!encoded) return std::nullopt;
    release_source(dequantize);
    const Encoded result{
        encoded->matrix, graph_.add_constant(encoded->codes), graph_.add_constant(encoded->scales),
        encoded->zero_points ? graph_.add_constant(encoded->zero_points) : kNoValue};
    const Node* reader = matcher_.only_reader(dequantize.outputs[0]);
    if (!table_ && reader != nullptr && reader->op.as<ops::Gather>())
      table_ = {*weights, depth_axis, result};
    return result;
  }

  /// Lets go of integers that only one product reads, so that the model is never held twice.
  void release_source(const Node& dequantize) {
    const Node* reader = matcher_.only_reader(dequantize.outputs[0]);
    ValueId source = dequantize.inputs[0];
    if (reader == nullptr || !reader->op.as<ops::MatMul>() || !matcher_.has_one_reader(source))
      return;
    if (const Node* unpack = matcher_.producer<ops::UnpackBits>(source)) source = unpack->inputs[0];
    if (matcher_.has_one_reader(source)) graph_.values[source].constant = {};
  }

  Graph& graph_;
  Matcher matcher_;
  /// By the result of the Dequantize, and the depth's axis in it.
  std::map<std::pair<ValueId, int>, std::optional<Encoded>> encoded_;
  /// The first embedding table, which the output layer may dequantise again.
  std::optional<Table> table_;
};

}  // namespace

void keep_weights_quantized(Graph& graph) {
  Rewriter rewriter(graph);
  for (Node& node : graph.nodes) rewriter.rewrite(node);
}

}  // namespace wrenlite::passes
