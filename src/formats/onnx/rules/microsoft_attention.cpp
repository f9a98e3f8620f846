#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/layers/attention.h"
#include "ops/layers/attention_variants.h"

namespace wrenlite::formats::onnx {
namespace {

/// 0 stands for the usual one.
std::optional<float> read_scale(NodeReader& n) {
  const float scale = n.real("scale", 0);
  return scale == 0 ? std::nullopt : std::optional(scale);
}

void group_query_attention(NodeReader& n) {
  using Op = ops::GroupQueryAttention;
  n.expect("causal", 1);
  n.expect("qk_output", 0);
  require_supported(n.integer("smooth_softmax", 0) != 1, "smooth_softmax is not supported");
  // It counts the query's own position.
  const int64_t window = n.integer("local_window_size", -1);
  require_supported(window != 0, "local_window_size = 0 is not supported");
  const Op op{.query_heads = n.integer("num_heads"),
              .key_heads = n.integer("kv_num_heads"),
              .scale = read_scale(n),
              .softcap = n.real("softcap", 0),
              .window_before = window < 0 ? -1 : window - 1,
              .interleaved = n.flag("rotary_interleaved")};
  std::vector<Var> inputs(Op::kMask + 1);
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = n.optional_input(i);
  inputs[Op::kCosines] = n.flag("do_rotary") ? n.input(Op::kCosines) : Var();
  n.becomes(op, inputs);
}

void multi_head_attention(NodeReader& n) {
  n.becomes(ops::MultiHeadAttention{n.integer("num_heads"), read_scale(n),
                                    n.real("mask_filter_value", -10000), n.flag("unidirectional")},
            8);
}

void rotary_embedding_by_position(NodeReader& n) {
  n.expect("is_packed_batching", 0);
  require_supported(n.real("scale", 1) == 1, "a scale is not supported");
  n.becomes(ops::RotaryEmbedding{n.integer("num_heads", 0), n.integer("rotary_embedding_dim", 0),
                                 n.flag("interleaved")},
            {n.input(0), n.input(2), n.input(3), n.input(1)});
}

constexpr Rule kMicrosoftAttentionRules[] = {
    {"GroupQueryAttention", group_query_attention},
    {"MultiHeadAttention", multi_head_attention},
    {"RotaryEmbedding", rotary_embedding_by_position},
};

}  // namespace

Rules microsoft_attention_rules() { return selected_rules<"onnx", kMicrosoftAttentionRules>(); }

}  // namespace wrenlite::formats::onnx
