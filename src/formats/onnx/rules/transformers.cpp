#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/layers/attention.h"

namespace wrenlite::formats::onnx {
namespace {

/// ONNX 1.21 and its successors swap the meanings of 1 and 2, and the order of the cap and the
/// mask. Unless a node has both a cap and a mask, either number means the scores that enter the
/// softmax.
ops::Attention::Stage read_scores_stage(NodeReader& n, const ops::Attention& op) {
  const int64_t mode = n.integer("qk_matmul_output_mode", 0);
  require_supported(mode >= 0 && mode <= 3, "qk_matmul_output_mode = {} is not supported", mode);
  if (mode == 0) return ops::Attention::Stage::product;
  if (mode == 3) return ops::Attention::Stage::probabilities;
  const bool is_masked = op.causal || op.window_before >= 0 || op.window_after >= 0 ||
                         n.optional_input(3) || n.optional_input(6);
  require_supported(
      !n.wants_output(3) || op.softcap <= 0 || !is_masked,
      "qk_matmul_output_mode = {} with both softcap and a mask is not supported: releases of "
      "ONNX disagree on what it means",
      mode);
  return ops::Attention::Stage::masked;
}

void attention(NodeReader& n) {
  ops::Attention op{.query_heads = n.integer("q_num_heads", 0),
                    .key_heads = n.integer("kv_num_heads", 0),
                    .softcap = n.real("softcap", 0),
                    .causal = n.flag("is_causal"),
                    .window_before = n.integer("left_window_size", -1),
                    .window_after = n.integer("right_window_size", -1),
                    .softmax_in_float64 = n.dtype("softmax_precision", DType::f32) == DType::f64};
  if (n.has("scale")) op.scale = n.real("scale");
  op.scores_stage = read_scores_stage(n, op);
  n.becomes(op, 7);
}

void rotary_embedding(NodeReader& n) {
  n.becomes(ops::RotaryEmbedding{n.integer("num_heads", 0), n.integer("rotary_embedding_dim", 0),
                                 n.flag("interleaved")},
            4);
}

void tensor_scatter(NodeReader& n) {
  n.becomes(
      ops::CacheUpdate{n.integer("axis", -2), n.choice("mode", false, {"linear", "circular"})}, 3);
}

constexpr Rule kTransformersRules[] = {
    {"Attention", attention},
    {"RotaryEmbedding", rotary_embedding},
    {"TensorScatter", tensor_scatter},
};

}  // namespace

Rules transformer_rules() { return selected_rules<"onnx", kTransformersRules>(); }

}  // namespace wrenlite::formats::onnx
