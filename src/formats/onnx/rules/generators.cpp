#include <bit>

#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/math/random.h"
#include "ops/reduction/cumsum.h"
#include "ops/shape/range.h"

namespace wrenlite::formats::onnx {
namespace {

using B = BinaryFunction;

Operand constant(NodeReader& n) {
  if (n.has("value_float")) return scalar(n, n.real("value_float"));
  if (n.has("value_int")) return scalar(n, n.integer("value_int"));
  if (n.has("value_floats")) return vector_of(n, n.reals("value_floats"));
  if (n.has("value_ints")) return vector_of(n, n.integers("value_ints"));
  if (n.has("value_strings")) return n.scope().constant(n.texts("value_strings"));
  if (n.has("value_string"))
    return {reshape(n.scope().constant(proto::Names{n.text("value_string")}).tensor, {}),
            Texts::listed};
  require_supported(!n.has("sparse_value"), "attribute 'sparse_value' is not supported");
  return n.constant("value");
}

void constant_of_shape(NodeReader& n) {
  const Tensor value = n.has("value") ? n.tensor("value").reshaped({}) : Tensor::scalar(0.0F);
  n.gives(expand_to(n.builder().constant(value), n.input(0)));
}

/// Gives `y` in the type that the attribute dtype names, or else in that of the input, if any.
void give_as_dtype(NodeReader& n, Var y) {
  const Var like = n.optional_input(0);
  n.gives(like && !n.has("dtype") ? cast_like(y, like) : cast(y, n.dtype("dtype", DType::f32)));
}

void eye_like(NodeReader& n) {
  give_as_dtype(n, binary(B::equal, diagonals_of(n.input(0)), scalar(n, n.integer("k", 0))));
}

void range(NodeReader& n) {
  n.disregard("stash_type");  // Floats are always worked out in float64.
  n.becomes(ops::Range{}, 3);
}

Var draw(NodeReader& n, Var shape, bool normal = false) {
  ops::Random op{normal};
  if (n.has("seed")) op.seed = std::bit_cast<uint32_t>(n.real("seed"));
  return n.builder().add(op, {shape});
}

void random_normal(NodeReader& n, Var shape) {
  give_as_dtype(n, draw(n, shape, true) * n.real("scale", 1) + n.real("mean", 0));
}

void random_uniform(NodeReader& n, Var shape) {
  const float low = n.real("low", 0);
  give_as_dtype(n, draw(n, shape) * (n.real("high", 1) - low) + low);
}

void bernoulli(NodeReader& n) {
  give_as_dtype(n, binary(B::less, draw(n, shape_of(n.input(0))), cast(n.input(0), DType::f32)));
}

/// Inverse transform sampling: a draw's class is the number of running sums that it has passed.
void multinomial(NodeReader& n) {
  const Var chances = cast(softmax(cast(n.input(0), DType::f32), 1), DType::f64);
  const Var sums = n.builder().add(ops::CumSum{}, {chances, scalar(n, int64_t{1})});
  const Var bounds = unsqueeze(cast(sums, DType::f32), {1});
  const Var total = slice(bounds, 2, -1, INT64_MAX);
  const Var shape = shape_of(total) * ints(n.builder(), {1, n.integer("sample_size", 1), 1});
  const Var has_passed = binary(B::less_equal, bounds, draw(n, shape) * total);
  const Var classes = reduce(Reduction::sum, cast(has_passed, DType::i32), {2}, false);
  n.gives(cast(classes, n.dtype("dtype", DType::i32)));
}

void dropout(NodeReader& n) {
  const Var x = n.input(0);
  const Var given_ratio = n.optional_input(1);
  const Var training = n.optional_input(2);
  if (!training || (training.constant() && training.constant().to_int() == 0)) {
    n.disregard("ratio");
    n.disregard("seed");
    n.gives(x);
    return n.gives(expand_to(n.opset() >= 10 ? scalar(n, true) : scalar_like(x, 1), shape_of(x)));
  }
  const Var ratio = where(training, given_ratio ? cast(given_ratio, DType::f32) : scalar(n, 0.5F),
                          scalar(n, 0.0F));
  const std::optional<uint64_t> seed =
      n.has("seed") ? std::optional(n.integer("seed")) : std::nullopt;
  const Var is_kept =
      binary(B::less_equal, ratio, n.builder().add(ops::Random{false, seed}, {shape_of(x)}));
  n.gives(where(is_kept, x / cast_like(1 - ratio, x), scalar_like(x, 0)));
  n.gives(is_kept);
}

constexpr Rule kGeneratorsRules[] = {
    {"Bernoulli", bernoulli},
    {"Constant", [](NodeReader& n) { n.gives(constant(n)); }},
    {"ConstantOfShape", constant_of_shape},
    {"Dropout", dropout, 7},
    {"EyeLike", eye_like},
    {"Multinomial", multinomial},
    {"RandomNormal", [](NodeReader& n) { random_normal(n, vector_of(n, n.integers("shape"))); }},
    {"RandomNormalLike", [](NodeReader& n) { random_normal(n, shape_of(n.input(0))); }},
    {"RandomUniform", [](NodeReader& n) { random_uniform(n, vector_of(n, n.integers("shape"))); }},
    {"RandomUniformLike", [](NodeReader& n) { random_uniform(n, shape_of(n.input(0))); }},
    {"Range", range},
};

}  // namespace

Rules generator_rules() { return selected_rules<"onnx", kGeneratorsRules>(); }

}  // namespace wrenlite::formats::onnx
