#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "formats/onnx/rules/quantized.h"
#include "ops/layers/attention.h"
#include "ops/layers/attention_variants.h"
#include "ops/layers/layer_norm.h"
#include "ops/layers/matmul.h"
#include "ops/quantized/quantize.h"
#include "ops/shape/view.h"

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

ops::MultiHeadAttention read_multi_head_attention(NodeReader& n) {
  return {n.integer("num_heads"), read_scale(n), n.real("mask_filter_value", -10000),
          n.flag("unidirectional")};
}

/// Self-attention on `projected`, which has the queries, keys and values side by side. `past` and
/// the second output have the keys and then the values along their first axis.
void attend_to_projections(NodeReader& n, Var projected, Var padding, Var past, Var mask) {
  // ONNX Runtime has these two on GPUs only.
  n.expect("do_rotary", 0);
  n.expect("past_present_share_buffer", 0);
  n.disregard("rotary_embedding_dim");
  Builder& builder = n.builder();
  const Dims sizes = n.dims("qkv_hidden_sizes");
  std::vector<Var> inputs =
      builder.add(ops::Split{-1}, {projected, sizes.rank() > 0 ? ints(builder, sizes) : Var()}, 3);
  ops::MultiHeadAttention op = read_multi_head_attention(n);
  Var present;
  if (past || n.wants_output(1)) {
    // Attention reads the new cache where it is, so that the old one is copied once at most.
    const auto in_heads = [&](Var x) {
      return unsqueeze(transpose(reshape_keeping(x, {0, 0, op.heads, -1}), {0, 2, 1, 3}), {0});
    };
    present = concat({in_heads(inputs[1]), in_heads(inputs[2])}, 0);
    if (past) present = concat({past, present}, 3);
    for (const int64_t i : {0, 1}) inputs[i + 1] = gather(present, scalar(n, i), 0);
    op.has_whole_cache = true;
  }
  inputs.insert(inputs.end(), {Var(), padding, mask});
  n.gives(builder.add(op, inputs));
  n.gives(present);
}

void projecting_attention(NodeReader& n) {
  const Var projected =
      n.builder().add(ops::MatMul{}, {n.input(0), n.input(1), n.optional_input(2)});
  attend_to_projections(n, projected, n.optional_input(3), n.optional_input(4),
                        n.optional_input(5));
}

void quantized_attention(NodeReader& n) {
  const Var product = dequantized_product(n.input(0), n.input(1), n.input(3), n.input(4),
                                          n.optional_input(6), n.optional_input(7));
  attend_to_projections(n, product + n.input(2), n.optional_input(5), n.optional_input(8), {});
}

/// BERT's first layer. `table(i, ids)` is input i, or its rows for these ids, as floats.
void embed_and_normalize(NodeReader& n, FunctionRef<Var(size_t, Var)> table, Var positions) {
  enum { kTokens, kSegments, kOfTokens, kOfPositions, kOfSegments, kScale, kBias, kMask };
  const Var tokens = n.input(kTokens);
  Var sum = table(kOfTokens, tokens) +
            table(kOfPositions, positions ? positions : count_to(extent_of(tokens, 1)));
  if (n.optional_input(kOfSegments) && n.optional_input(kSegments))
    sum = sum + table(kOfSegments, n.input(kSegments));
  n.gives(n.builder().add(ops::LayerNorm{.epsilon = n.real("epsilon", 1e-12F)},
                          {sum, table(kScale, {}), table(kBias, {})}));
  n.disregard("mask_index_type");  // It only says whether the second output is read.
  const Var mask = n.optional_input(kMask);
  const Var is_one = mask ? binary(BinaryFunction::equal, mask, scalar_like(mask, 1))
                          : expand_to(scalar(n, false), shape_of(tokens));
  n.gives(reduce(Reduction::sum, cast(is_one, DType::i32), {1}, false));
  n.gives(sum);
}

Var rows_of_input(NodeReader& n, size_t index, Var ids) {
  return ids ? gather(n.input(index), ids, 0) : n.input(index);
}

void embed_layer_norm(NodeReader& n) {
  embed_and_normalize(
      n, [&](size_t index, Var ids) { return rows_of_input(n, index, ids); }, n.optional_input(8));
}

void quantized_embed_layer_norm(NodeReader& n) {
  constexpr size_t kToScale = 6;
  constexpr size_t kToZeroPoint = 11;
  const auto dequantized = [&](size_t index, Var ids) {
    return n.builder().add(
        ops::Dequantize{},
        {rows_of_input(n, index, ids), n.input(index + kToScale), n.input(index + kToZeroPoint)});
  };
  n.inputs(8);  // Those of the segments count only if there are segments.
  embed_and_normalize(n, dequantized, {});
}

void rotary_embedding_by_position(NodeReader& n) {
  n.expect("is_packed_batching", 0);
  require_supported(n.real("scale", 1) == 1, "a scale is not supported");
  n.becomes(ops::RotaryEmbedding{n.integer("num_heads", 0), n.integer("rotary_embedding_dim", 0),
                                 n.flag("interleaved")},
            {n.input(0), n.input(2), n.input(3), n.input(1)});
}

constexpr Rule kMicrosoftAttentionRules[] = {
    {"Attention", projecting_attention},
    {"EmbedLayerNormalization", embed_layer_norm},
    {"GroupQueryAttention", group_query_attention},
    {"MultiHeadAttention", [](NodeReader& n) { n.becomes(read_multi_head_attention(n), 8); }},
    {"QAttention", quantized_attention},
    {"QEmbedLayerNormalization", quantized_embed_layer_norm},
    {"RotaryEmbedding", rotary_embedding_by_position},
};

}  // namespace

Rules microsoft_attention_rules() { return selected_rules<"onnx", kMicrosoftAttentionRules>(); }

}  // namespace wrenlite::formats::onnx
