#include <array>
#include <utility>

#include "dnn/core/arithmetic.h"
#include "dnn/core/selection.h"
#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"
#include "ops/layers/matmul.h"

namespace wrenlite::formats::mge {
namespace {

enum Role { kQuery, kKey, kValue, kOutput, kRoles };
enum Input { kWeights = 3, kMask };

/// Either part may be absent.
struct Projection {
  Var weights;
  Var bias;

  Var operator()(Var x) const {
    const Var product = weights ? matmul(x, weights) : x;
    return bias ? product + bias : product;
  }
};

/// One tensor holds the four matrices, and then the four biases.
std::array<Projection, kRoles> unpack_projections(const fb::MultiHeadAttn& p, Var packed) {
  const Dims outputs{p.q_projection(), p.k_projection(), p.v_projection(), p.o_projection()};
  const int64_t merged =
      p.v_projection() > 0 ? p.v_projection() : checked_mul(p.v_size(), p.heads());
  const Dims inputs{p.q_size(), p.k_size(), p.v_size(), merged};
  const std::array has_bias{p.q_bias(), p.k_bias(), p.v_bias(), p.o_bias()};
  int64_t end = 0;
  const auto next = [&](const Shape& shape) {
    const int64_t begin = std::exchange(end, checked_add(end, shape.product()));
    return reshape(slice(reshape(packed, {-1}), 0, begin, end), shape);
  };
  std::array<Projection, kRoles> projections;
  for (int role = 0; role < kRoles; ++role) {
    if (outputs[role] > 0) projections[role].weights = next({inputs[role], outputs[role]});
  }
  for (int role = 0; role < kRoles; ++role) {
    if (outputs[role] > 0 && has_bias[role]) projections[role].bias = next({outputs[role]});
  }
  return projections;
}

void refuse_what_only_cudnn_does(const fb::MultiHeadAttn& p) {
  require_supported(!p.training() || (p.attention_dropout() == 0 && p.output_dropout() == 0),
                    "dropout is not supported: dump the module in eval mode");
  require_supported(
      p.mask() != fb::AttentionMask::cudnn && p.extra_inputs() <= fb::AttentionInputs::mask &&
          !p.add_zero_attention() && !p.residual() && p.input_order() == 0,
      "cuDNN-style masks, bias_k, bias_v, add_zero_attn and reslink are not supported");
}

void multi_head_attention(Lowering& op) {
  const auto& p = op.param<fb::MultiHeadAttn>();
  refuse_what_only_cudnn_does(p);
  Builder& builder = op.builder();
  const std::array<Projection, kRoles> projections = unpack_projections(p, op.input(kWeights));
  const auto regroup = [&](Var x, const Shape& shape) {
    return op.add(ops::Reshape{.zero_copies = true}, {x, ints(builder, shape)});
  };
  // {batch * heads, steps, features}. Without a projection, every head sees all features.
  const auto heads = [&](Role role) {
    const Projection& projection = projections[role];
    const Var split =
        regroup(projection(op.input(role)), {0, 0, projection.weights ? p.heads() : 1, -1});
    const Var all = broadcast_to(transpose(split, {0, 2, 1, 3}), {p.heads(), 1, 1});
    return reshape(all, concat({ints(builder, {-1}), extents(all, 2, 4)}, 0));
  };

  const Var queries = heads(kQuery);
  Var scores = op.add(ops::MatMul{.transpose_b = true}, {queries, heads(kKey)}) * p.scale();
  if (p.mask() != fb::AttentionMask::none) scores = scores + op.input(kMask);
  const Var weights = softmax(scores, -1);
  const Var merged = matmul(weights, heads(kValue));
  const Var mixed =
      reshape(merged, concat({ints(builder, {-1, p.heads()}), extents(merged, 1, 3)}, 0));
  op.emit(projections[kOutput](regroup(transpose(mixed, {0, 2, 1, 3}), {0, 0, -1})));
  op.emit(weights);
  op.skip_outputs(2);
}

constexpr Rule kAttentionRules[] = {{"MultiHeadAttn", multi_head_attention}};

}  // namespace

Rules attention_rules() { return selected_rules<"mge", kAttentionRules>(); }

}  // namespace wrenlite::formats::mge
