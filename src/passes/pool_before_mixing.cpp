// An average over pixels commutes with a pointwise convolution, which then has fewer pixels to mix.

#include <algorithm>

#include "ops/layers/conv.h"
#include "ops/layers/pool.h"
#include "passes/exactness.h"
#include "passes/matcher.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

bool are_all(const Dims& values, int64_t value) {
  return std::count(values.begin(), values.end(), value) == values.rank();
}

bool has_no_padding(const ops::WindowSpec& window) {
  return window.auto_pad == ops::AutoPad::none && are_all(window.pads_begin, 0) &&
         are_all(window.pads_end, 0);
}

/// Whether it shrinks the image, and the average of a bias is that bias.
bool is_shrinking_average(const ops::Pool& pool) {
  using enum dnn::PoolMode;
  return (pool.mode == average || pool.mode == average_with_padding) &&
         has_no_padding(pool.window) && !are_all(pool.window.strides, 1);
}

bool is_linear_and_pointwise(const Graph& graph, const Node& node) {
  const ops::Conv& conv = *node.op.as<ops::Conv>();
  const Tensor weights = graph.constant(node.input(ops::Conv::kWeights));
  return weights && weights.dtype() == DType::f32 && weights.shape().rank() > 2 &&
         are_all(weights.shape().slice(2, weights.shape().rank()), 1) &&
         are_all(conv.window.strides, 1) && has_no_padding(conv.window) &&
         conv.activation.is_identity() && node.input(ops::Conv::kResidual) == kNoValue;
}

}  // namespace

void pool_before_mixing(Graph& graph) {
  const Matcher matcher(graph);
  std::optional<Exactness> exactness;
  for (Node& second : graph.nodes) {
    const auto* pool = second.op.as<ops::Pool>();
    const Node* conv = pool != nullptr ? matcher.producer<ops::Conv>(second.input(0)) : nullptr;
    if (conv == nullptr || second.inputs.size() != 1 || !matcher.has_one_reader(second.inputs[0]) ||
        !is_shrinking_average(*pool) || !is_linear_and_pointwise(graph, *conv))
      continue;
    if (!exactness) exactness.emplace(graph);
    const ValueId between = second.inputs[0];
    if (exactness->needs_direct_sums(between) || exactness->must_be_exact(between)) continue;
    Node& first = graph.nodes[conv - graph.nodes.data()];
    std::swap(first.op, second.op);
    std::swap(first.name, second.name);
    std::swap(first.inputs, second.inputs);
    std::swap(first.inputs[0], second.inputs[0]);
    // It no longer is what the model calls it.
    graph.values[between].name.clear();
  }
}

}  // namespace wrenlite::passes
