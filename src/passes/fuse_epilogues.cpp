// Moves a bias, a residual and an activation, in that order, into the convolution, matrix product
// or group normalisation whose result they are applied to.

#include <algorithm>
#include <cmath>
#include <utility>

#include "dnn/core/axis_users.h"
#include "dnn/core/selection.h"
#include "ops/elementwise/elementwise.h"
#include "ops/fused/group_norm.h"
#include "ops/layers/conv.h"
#include "ops/layers/matmul.h"
#include "ops/quantized/weight_only.h"
#include "passes/exactness.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

bool is_denormal(float x) { return std::fpclassify(x) == FP_SUBNORMAL; }

/// Whether the node can make denormals of normal numbers, as an epsilon guard or an exponential
/// does. Inside a product they would be flushed to zero.
bool makes_denormals(const Graph& graph, const Node& node) {
  if (const auto* unary = node.op.as<ops::Unary>()) {
    using enum dnn::UnaryFunction;
    const auto [function, alpha, beta] = unary->activation;
    return function == exp || function == sigmoid || function == softplus || function == erfc ||
           function == square || is_denormal(alpha) || is_denormal(beta);
  }
  return std::any_of(node.inputs.begin(), node.inputs.end(), [&](ValueId id) {
    const Tensor constant = graph.constant(id);
    return constant && std::ranges::any_of(constant.elements<float>(), is_denormal);
  });
}

/// Whether `next`, the only reader of the node's result, could be done by the node itself. If so,
/// `op` and `node` now do that.
template <class Op>
bool absorb(Graph& graph, const Exactness& exactness, Op& op, Node& node, const Node& next) {
  constexpr size_t kBias = Op::Input::kBias;
  constexpr size_t kResidual = Op::Input::kResidual;
  const TensorType y = graph.type(node.outputs[0]);
  if (!op.activation.is_identity() || graph.values[next.outputs[0]].type != y) return false;
  const auto* unary = next.op.as<ops::Unary>();
  const auto* binary = next.op.as<ops::Binary>();
  if (!unary && !(binary && binary->function == dnn::BinaryFunction::add)) return false;
  if (exactness.is_tested(next.outputs[0]) && makes_denormals(graph, next)) return false;
  if (unary) {
    op.activation = unary->activation;
    return true;
  }

  const ValueId addend = next.inputs[next.inputs[0] == node.outputs[0] ? 1 : 0];
  const Tensor constant = graph.constant(addend);
  const int64_t columns = y.shape.back();
  constexpr bool kIsProduct =
      std::is_same_v<Op, ops::MatMul> || std::is_same_v<Op, ops::WeightOnlyMatMul>;
  // A product's kernel may add its bias and its residual in either order.
  if (kIsProduct && (node.input(kBias) != kNoValue || node.input(kResidual) != kNoValue) &&
      exactness.must_be_exact(next.outputs[0]))
    return false;
  if (kIsProduct && node.input(kBias) == kNoValue && constant && constant.size() == columns &&
      (columns == 1 || constant.shape().back() == columns)) {
    node.set_input(kBias, graph.add_constant(constant.reshaped({columns})));
    return true;
  }
  if (node.input(kResidual) != kNoValue || graph.type(addend) != y) return false;
  node.set_input(kResidual, addend);
  return true;
}

template <class Op>
void fuse(Graph& graph, const Uses& uses, const Exactness& exactness, size_t index) {
  Node& node = graph.nodes[index];
  if (!node.op.as<Op>() || node.outputs.empty() || graph.type(node.outputs[0]).dtype != DType::f32)
    return;
  const int reader = uses.only_reader(node.outputs[0]);
  Op op = *node.op.as<Op>();
  if (reader < 0 || !absorb(graph, exactness, op, node, graph.nodes[reader])) return;
  // The fused node takes the reader's place, where the residual is sure to exist. The walk comes to
  // it again there.
  Node& next = graph.nodes[reader];
  next = {op, node.inputs, next.outputs, node.name};
  node.outputs.clear();
}

}  // namespace

void fuse_epilogues(Graph& graph) {
  const Uses uses(graph);
  const Exactness exactness(graph);
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    fuse<ops::Conv>(graph, uses, exactness, index);
    fuse<ops::ConvTranspose>(graph, uses, exactness, index);
    fuse<ops::MatMul>(graph, uses, exactness, index);
    fuse<ops::WeightOnlyMatMul>(graph, uses, exactness, index);
    if constexpr (dnn::kFusesGroupNorms) fuse<ops::FusedGroupNorm>(graph, uses, exactness, index);
  }
}

}  // namespace wrenlite::passes
