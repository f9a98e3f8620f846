// A convolution or matrix product of two dequantised operands becomes a product of their integers,
// whose sums are dequantised. QDQ graphs and MegEngine's then have the form of all the others.

#include <utility>

#include "dnn/core/quantized.h"
#include "dnn/reference/kernels.h"
#include "ops/elementwise/elementwise.h"
#include "ops/layers/conv.h"
#include "ops/layers/matmul.h"
#include "ops/quantized/integer_product.h"
#include "ops/quantized/quantize.h"
#include "ops/shape/view.h"
#include "passes/matcher.h"
#include "passes/passes.h"
#include "passes/quantized/conversions.h"

namespace wrenlite::passes {
namespace {

/// Bytes that a Dequantize reads, with constant parameters.
struct Operand {
  ValueId bytes;
  ValueId zero_points;
  Tensor scales;
  int64_t axis;
};

Tensor transposed(const Tensor& matrix) {
  const TensorType type{matrix.dtype(), {matrix.shape()[1], matrix.shape()[0]}};
  Tensor result(type);
  dnn::copy_elements({type, {1, type.shape[0]}}, matrix.data(), Layout::dense(type), result.data());
  return result;
}

class Lowering {
 public:
  explicit Lowering(Graph& graph) : graph_(graph), matcher_(graph) {}

  void run() {
    for (const Node& node : graph_.nodes) {
      if (!lower(node)) lowered_.push_back(node);
    }
    graph_.nodes = std::move(lowered_);
  }

 private:
  /// Types are not known yet, except those of constants.
  bool holds_bytes(ValueId value, ValueId zero_point) const {
    const Node* quantize = matcher_.producer<ops::Quantize>(value);
    for (const ValueId witness : {zero_point, value, quantize ? quantize->input(2) : kNoValue}) {
      if (const Tensor constant = graph_.constant(witness)) return dnn::is_byte(constant.dtype());
    }
    return false;
  }

  std::optional<Operand> operand(ValueId value) const {
    const Node* node = matcher_.producer<ops::Dequantize>(value);
    if (node == nullptr || node->op.as<ops::Dequantize>()->block_size != 0) return std::nullopt;
    const Tensor scales = graph_.constant(node->input(1));
    const Tensor zero_points = graph_.constant(node->input(2));
    const auto is_vector = [](const Tensor& t) {
      return t && t.shape().rank() <= 1 && t.size() > 0;
    };
    if (!is_vector(scales) || scales.dtype() != DType::f32 ||
        !holds_bytes(node->input(0), node->input(2)) ||
        (node->input(2) != kNoValue &&
         (!is_vector(zero_points) ||
          (zero_points.size() != 1 && zero_points.size() != scales.size()))))
      return std::nullopt;
    return Operand{node->input(0), node->input(2), scales, node->op.as<ops::Dequantize>()->axis};
  }

  bool lower(const Node& node) {
    const auto* conv = node.op.as<ops::Conv>();
    const auto* matmul = node.op.as<ops::MatMul>();
    if ((!conv && (!matmul || matmul->transpose_a)) || node.outputs.size() != 1 ||
        !(conv ? conv->activation : matmul->activation).is_identity() || node.input(3) != kNoValue)
      return false;
    ValueId floats = node.input(1);
    bool has_outputs_first = conv || matmul->transpose_b;
    if (const Node* transpose = matmul ? matcher_.producer<ops::Transpose>(floats) : nullptr) {
      const Dims& order = transpose->op.as<ops::Transpose>()->permutation;
      if (order.rank() != 0 && order != Dims{1, 0}) return false;
      floats = transpose->input(0);
      has_outputs_first = !has_outputs_first;
    }

    const std::optional<Operand> x = operand(node.input(0));
    std::optional<Operand> w = operand(floats);
    const Tensor weights = w ? graph_.constant(w->bytes) : Tensor();
    if (!x || x->scales.size() != 1 || !weights || weights.size() == 0) return false;
    const int rank = weights.shape().rank();
    if (conv ? rank < 3 : rank != 2) return false;
    const int output_axis = has_outputs_first ? 0 : 1;
    const int64_t outputs = weights.shape()[output_axis];
    const bool scales_outputs =
        w->scales.size() == outputs && (w->axis == output_axis || w->axis == output_axis - rank);
    const Tensor bias = graph_.constant(node.input(2));
    if ((w->scales.size() != 1 && !scales_outputs) || weights.size() / outputs > kMaxExactDepth ||
        (node.input(2) != kNoValue && (!bias || bias.type() != TensorType{DType::f32, {outputs}})))
      return false;

    if (matmul && has_outputs_first) w->bytes = graph_.add_constant(transposed(weights));
    const Operator product =
        conv ? Operator(ops::IntegerConv{conv->window, conv->groups}) : ops::IntegerMatMul{};
    ValueId y = add(product, {x->bytes, w->bytes, x->zero_points, w->zero_points}, node);
    const Tensor scales = Tensor::copy_of(w->scales.view());
    for (float& scale : scales.elements<float>()) scale *= x->scales.elements<float>()[0];
    y = add(ops::Dequantize{.axis = conv ? 1 : -1}, {y, graph_.add_constant(scales)}, node);
    if (bias) {
      Shape per_channel = Dims::filled(rank - 1, 1);
      per_channel[0] = outputs;
      add(ops::Binary{}, {y, graph_.add_constant(bias.reshaped(per_channel))}, node);
    }
    lowered_.back().outputs = node.outputs;
    return true;
  }

  ValueId add(const Operator& op, std::vector<ValueId> inputs, const Node& original) {
    lowered_.push_back({op, std::move(inputs), {graph_.add_value({})}, original.name});
    return lowered_.back().outputs[0];
  }

  Graph& graph_;
  Matcher matcher_;
  std::vector<Node> lowered_;
};

}  // namespace

void lower_quantized_layers(Graph& graph) { Lowering(graph).run(); }

}  // namespace wrenlite::passes
