#include "lite/load_and_run/profile/arithmetic.h"

#include <algorithm>

#include "graph/graph.h"
#include "ops/elementwise/elementwise.h"
#include "ops/fused/fused.h"
#include "ops/fused/quantized.h"
#include "ops/indexing/gather.h"
#include "ops/layers/matmul.h"
#include "ops/layers/normalization.h"
#include "ops/layers/pool.h"
#include "ops/layers/recurrent.h"
#include "ops/quantized/integer_product.h"
#include "ops/quantized/quantize.h"
#include "ops/quantized/weight_only.h"
#include "ops/reduction/reduce.h"

namespace wrenlite::tool {
namespace {

// Maximum, difference, exponential, sum and quotient.
constexpr double kPerSoftmaxElement = 5;
// Mean, difference, square, sum, quotient, scale and shift.
constexpr double kPerNormalizedElement = 7;

template <class... Ops>
bool is_one_of(const Operator& op) {
  return (op.as<Ops>() || ...);
}

double size_of(const Shape& shape) { return static_cast<double>(shape.product()); }

/// Each element of `image` meets one slice of the weights' first axis.
double convolution(const Shape& image, const Shape& weights) {
  return 2 * size_of(image) * size_of(weights.slice(1, weights.rank()));
}

double convolutions(const ops::ConvChain& chain, Shape image, const Graph& graph,
                    const Node& node) {
  double total = 0;
  for (size_t i = 0; i < chain.layers.size(); ++i) {
    const Shape& weights = graph.type(node.inputs[dnn::ConvChainProblem::weights_input(i)]).shape;
    const dnn::Window window = chain.layers[i].window.slide(image, weights.slice(2, 4));
    image = ops::window_output_shape(window, image, weights[0]);
    total += convolution(image, weights);
  }
  return total;
}

}  // namespace

std::optional<double> count_operations(const StepInfo& step) {
  const Operator& op = step.node->op;
  if (op.has_subgraphs()) return std::nullopt;
  const auto input = [&](size_t index) { return step.graph->type(step.node->inputs[index]).shape; };
  const Shape& result = step.outputs[0].layout.shape;
  const double results = size_of(result);

  if (is_one_of<ops::Conv, ops::IntegerConv>(op)) return convolution(result, input(1));
  if (op.as<ops::ConvTranspose>()) return convolution(input(0), input(1));
  if (is_one_of<ops::MatMul, ops::IntegerMatMul, ops::WeightOnlyMatMul>(op)) {
    return 2 * results * input(0).back();
  }
  if (const auto* product = op.as<ops::QuantizedProduct>()) {
    return product->conv ? convolution(result, input(1)) : 2 * results * input(0).back();
  }
  if (const auto* chain = op.as<ops::ConvChain>()) {
    return convolutions(*chain, input(0), *step.graph, *step.node);
  }
  if (op.as<ops::FusedAttention>()) {
    const double scores = results / result.back() * input(1).back();
    return scores * (2.0 * input(0).back() + kPerSoftmaxElement + 2.0 * result.back());
  }
  if (op.as<ops::Recurrent>()) {
    return 2 * size_of(input(dnn::kProjected)) * input(dnn::kHiddenWeights).back();
  }
  if (const auto* chain = op.as<ops::ElementwiseChain>()) return results * chain->steps.size();
  if (const auto* pool = op.as<ops::Pool>()) return results * size_of(pool->kernel);
  if (op.as<ops::Resample>()) return 2 * results * input(1).back();
  if (op.as<ops::Reduce>()) return size_of(input(0));
  if (op.as<ops::Softmax>()) return kPerSoftmaxElement * results;
  if (op.as<ops::Normalize>()) return kPerNormalizedElement * results;
  if (is_one_of<ops::Quantize, ops::Dequantize>(op)) return 2 * results;
  return is_one_of<ops::Unary, ops::Binary, ops::Where, ops::QuantizedBinary, ops::Lookup>(op)
             ? results
             : 0;
}

int64_t count_bytes(const StepInfo& step) {
  int64_t written = 0;
  for (const StepInfo::Operand& output : step.outputs) written += output.layout.bytes();
  const bool reads_a_part = step.operator_name.find("Gather") != std::string_view::npos;
  int64_t total = written;
  for (const StepInfo::Operand& input : step.inputs) {
    // A broadcast view is larger than its memory.
    const int64_t bytes = std::min(input.layout.bytes(), input.block.bytes);
    total += reads_a_part ? std::min(bytes, written) : bytes;
  }
  return total;
}

}  // namespace wrenlite::tool
