#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/elementwise/elementwise.h"
#include "ops/layers/layer_norm.h"
#include "ops/layers/matmul.h"

namespace wrenlite::formats::onnx {
namespace {

Var activated(Var x, const Activation& activation) {
  return x.builder().add(ops::Unary{activation}, {x});
}

Var plus_input(NodeReader& n, Var x, size_t index) {
  const Var addend = n.optional_input(index);
  return addend ? x + addend : x;
}

void fused_conv(NodeReader& n) {
  const Var conv =
      n.builder().add(read_conv(n, n.input(1)), {n.input(0), n.input(1), n.optional_input(2)});
  const Var y = plus_input(n, conv, 3);
  if (!n.has("activation")) return n.gives(y);
  const std::vector<float> given = n.reals("activation_params");
  n.gives(activated(y, named_activation(n.text("activation"), [&](int index, float fallback) {
                      return index < std::ssize(given) ? given[index] : fallback;
                    })));
}

void fused_gemm(NodeReader& n) {
  const std::string_view name = n.text("activation");
  if (name == "Selu") {
    return n.gives(unary(UnaryFunction::elu, read_gemm(n), n.real("activation_alpha", 1.67326319F),
                         n.real("activation_gamma", 1.05070102F)));
  }
  if (name == "ParametricSoftplus") {
    return n.gives(unary(UnaryFunction::softplus, read_gemm(n) * n.real("activation_beta")) *
                   n.real("activation_alpha"));
  }
  n.gives(activated(read_gemm(n), named_activation(name, [&](int index, float fallback) {
                      return n.real(index == 0 ? "activation_alpha" : "activation_beta", fallback);
                    })));
}

void fused_matmul(NodeReader& n) {
  const auto operand = [&](size_t index, std::string_view attribute) {
    const Var x = n.input(index);
    if (!n.flag(attribute)) return x;
    // The first axis moves to just before the last.
    const Var shape = shape_of(x);
    const Var first = slice(shape, 0, 0, 1);
    const Var last = slice(shape, 0, -1, kMaxRank);
    const Var moved =
        transpose(reshape_to(x, concat({first, ints(n.builder(), {-1}), last}, 0)), {1, 0, 2});
    return reshape_to(moved, concat({slice(shape, 0, 1, -1), first, last}, 0));
  };
  const ops::MatMul op{.transpose_a = n.flag("transA"), .transpose_b = n.flag("transB")};
  n.gives(scaled(n.builder().add(op, {operand(0, "transBatchA"), operand(1, "transBatchB")}),
                 n.real("alpha", 1)));
}

/// The distance from each row of one matrix to each row of another.
void pairwise_distances(NodeReader& n) {
  // The terms cancel where rows are close, which is where the result matters most.
  const Var a = cast(n.input(0), DType::f64);
  const Var b = cast(n.input(1), DType::f64);
  const Var products = n.builder().add(ops::MatMul{.transpose_b = true}, {a * -2, b});
  const Var squares = unary(
      UnaryFunction::relu,
      cast_like(products + squared_norms(a) + transpose(squared_norms(b), {1, 0}), n.input(0)));
  const bool takes_root = n.choice("metric", false, {"sqeuclidean", "euclidean"});
  n.gives(takes_root ? unary(UnaryFunction::sqrt, squares) : squares);
}

template <UnaryFunction function>
void biased(NodeReader& n) {
  n.gives(unary(function, plus_input(n, n.input(0), 1)));
}

void quick_gelu(NodeReader& n) {
  n.gives(n.input(0) * unary(UnaryFunction::sigmoid, scaled(n.input(0), n.real("alpha", 1.702F))));
}

void skip_layer_norm(NodeReader& n, bool centre) {
  const Var sum = plus_input(n, n.input(0), centre ? 4 : 3) + n.input(1);
  const ops::LayerNorm op{.epsilon = n.real("epsilon", 1e-12F), .centre = centre};
  const size_t count = n.wants_output(1) || n.wants_output(2) ? 3 : 1;
  std::vector<Var> results =
      n.builder().add(op, {sum, n.input(2), centre ? n.optional_input(3) : Var()}, count);
  results.resize(3);
  for (const Var result : results) n.gives(result);
  n.gives(sum);
}

constexpr Rule kMicrosoftFusedRules[] = {
    {"BiasGelu", biased<UnaryFunction::gelu>},
    {"CDist", pairwise_distances},
    {"FastGelu", biased<UnaryFunction::gelu_tanh>},
    {"FusedConv", fused_conv},
    {"FusedGemm", fused_gemm},
    {"FusedMatMul", fused_matmul},
    {"Gelu", [](NodeReader& n) { n.gives(unary(UnaryFunction::gelu, n.input(0))); }},
    {"QuickGelu", quick_gelu},
    {"SkipLayerNormalization", [](NodeReader& n) { skip_layer_norm(n, true); }},
    {"SkipSimplifiedLayerNormalization", [](NodeReader& n) { skip_layer_norm(n, false); }},
    {"TransposeMatMul", fused_matmul},
};

}  // namespace

Rules microsoft_fused_rules() { return selected_rules<"onnx", kMicrosoftFusedRules>(); }

}  // namespace wrenlite::formats::onnx
