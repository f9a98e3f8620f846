// Operators on weights of 2, 4 or 8 bits. They become a Dequantize and a float operator, which
// passes::keep_weights_quantized() joins again, as it does for the default domain's spelling.

#include <algorithm>

#include "dnn/core/arithmetic.h"
#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/layers/matmul.h"
#include "ops/quantized/quantize.h"
#include "ops/quantized/weight_only.h"
#include "ops/shape/reshape.h"

namespace wrenlite::formats::onnx {
namespace {

int64_t read_bits(NodeReader& n) {
  const int64_t bits = n.integer("bits", 4);
  require_supported(bits == 2 || bits == 4 || bits == 8, "bits = {} is not supported", bits);
  return bits;
}

int64_t positive(NodeReader& n, std::string_view name, std::optional<int64_t> fallback = {}) {
  const int64_t value = n.integer(name, fallback);
  require_supported(value > 0 && value <= INT32_MAX, "{} = {} is not supported", name, value);
  return value;
}

/// Unsigned integers whose rows are stored padded to a multiple of `alignment`.
Var unpacked(Var bytes, int64_t bits, const Shape& shape, int64_t alignment) {
  const int64_t padding = round_up(shape.back(), alignment) - shape.back();
  return bytes.builder().add(ops::UnpackBits{bits, false, shape, padding}, {bytes});
}

/// One per block: packed as the weights are, or floats. Without any, the middle of the range.
Var zero_points(NodeReader& n, Var given, int64_t bits, const Shape& blocks) {
  if (!given) return scalar(n, static_cast<uint8_t>(1 << (bits - 1)));
  if (given.constant() && is_float(given.constant().dtype())) return reshape(given, blocks);
  return unpacked(given, bits, blocks, 8 / bits);
}

void matmul_n_bits(NodeReader& n) {
  // The least precision that will do: float32, float16, bfloat16 or int8.
  constexpr int64_t kInt8 = 4;
  const ops::MatMul product{.transpose_b = true,
                            .may_quantize_a = n.integer("accuracy_level", 0) == kInt8};
  n.expect("weight_prepacked", 0);
  const int64_t bits = read_bits(n);
  const int64_t block_size = positive(n, "block_size");
  const Shape shape = {positive(n, "N"), positive(n, "K")};
  const Shape blocks = {shape[0], ceil_div(shape[1], block_size)};
  const Var weights =
      n.builder().add(ops::Dequantize{1, block_size},
                      {unpacked(n.input(1), bits, shape, block_size), reshape(n.input(2), blocks),
                       zero_points(n, n.optional_input(3), bits, blocks)});
  const Var y = n.builder().add(product, {n.input(0), weights});
  const Var bias = n.optional_input(5);
  n.gives(bias ? y + bias : y);
}

/// The 4-bit formats of bitsandbytes, whose codes index a table. The weights become floats.
void matmul_bitsandbytes(NodeReader& n) {
  // FP4 is a sign, two bits of exponent and one of mantissa. NF4 has the quantiles of a normal
  // distribution: Dettmers et al., "QLoRA", appendix E.
  static constexpr float kLevels[2][16] = {
      {0, 1 / 192.0F, 8 / 12.0F, 1, 4 / 12.0F, 6 / 12.0F, 2 / 12.0F, 3 / 12.0F, -0.0F, -1 / 192.0F,
       -8 / 12.0F, -1, -4 / 12.0F, -6 / 12.0F, -2 / 12.0F, -3 / 12.0F},
      {-1, -0.696192801F, -0.525073051F, -0.394917488F, -0.284441382F, -0.18477343F, -0.0910500363F,
       0, 0.0795802996F, 0.160930201F, 0.246112302F, 0.337915242F, 0.440709829F, 0.562617004F,
       0.722956836F, 1}};
  const int64_t format = n.integer("quant_type");
  require_supported(format == 0 || format == 1, "quant_type = {} is not supported", format);
  n.disregard("training_mode");
  // For each byte, the levels of its high half and its low half.
  std::vector<float> pairs;
  for (int byte = 0; byte < 256; ++byte)
    pairs.insert(pairs.end(), {kLevels[format][byte / 16], kLevels[format][byte % 16]});
  const Shape shape = {positive(n, "N"), positive(n, "K")};
  const Var levels = reshape(
      gather(reshape(vector_of(n, pairs), {256, 2}), cast(n.input(1), DType::i32), 0), {-1});
  const Var scales = reshape(
      expand_to(reshape(n.input(2), {-1, 1}), ints(n.builder(), {positive(n, "block_size")})),
      {-1});
  const Var weights = cast_like(slice(levels, 0, 0, shape.product()), scales) *
                      slice(scales, 0, 0, shape.product());
  n.becomes(ops::MatMul{.transpose_b = n.flag("transB", true)},
            {n.input(0), reshape(weights, shape)});
}

/// A constant, or a Reshape of one to positive extents, as a table that is tied to a product is.
Tensor reshaped_constant(Var x) {
  const Graph& graph = x.builder().graph();
  const auto makes_x = [&](const Node& node) {
    return node.op.as<ops::Reshape>() && node.outputs == std::vector{x.id()};
  };
  if (x.constant()) return x.constant();
  const auto node = std::find_if(graph.nodes.rbegin(), graph.nodes.rend(), makes_x);
  if (node == graph.nodes.rend()) return {};
  const Tensor source = graph.constant(node->input(0));
  const Tensor shape = graph.constant(node->input(1));
  if (!source || !shape) return {};
  const std::vector<int64_t> extents = shape.to_ints();
  return std::ranges::all_of(extents, [](int64_t extent) { return extent > 0; })
             ? source.reshaped(Shape(extents))
             : Tensor();
}

void gather_block_quantized(NodeReader& n) {
  const int64_t bits = read_bits(n);
  const ops::Dequantize op{n.integer("quantize_axis", 1), positive(n, "block_size", 128)};
  Var table = n.four_bit_input(0);
  Var zero_point = n.four_bit_input(3);
  if (!table) {
    const Tensor bytes = reshaped_constant(n.input(0));
    const Tensor scales = n.input(2).constant();
    require(bytes && scales && bytes.shape().rank() > 0 && scales.shape().rank() > 0,
            "the data and the scales must be constants with at least one axis");
    Shape shape = bytes.shape();
    shape[shape.rank() - 1] = checked_mul(shape.back(), 8 / bits);
    table = unpacked(n.builder().constant(bytes), bits, shape, 1);
    zero_point = zero_points(n, n.optional_input(3), bits, scales.shape());
  }
  n.gives(gather(n.builder().add(op, {table, n.input(2), zero_point}), n.input(1),
                 n.integer("gather_axis", 0)));
}

constexpr Rule kMicrosoftWeightOnlyRules[] = {
    {"GatherBlockQuantized", gather_block_quantized},
    {"MatMulBnb4", matmul_bitsandbytes},
    {"MatMulNBits", matmul_n_bits},
};

}  // namespace

Rules microsoft_weight_only_rules() { return selected_rules<"onnx", kMicrosoftWeightOnlyRules>(); }

}  // namespace wrenlite::formats::onnx
