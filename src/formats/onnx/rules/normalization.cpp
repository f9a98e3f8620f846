#include "ops/layers/normalization.h"
#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/indexing/scatter.h"
#include "ops/layers/layer_norm.h"
#include "ops/reduction/ranking.h"

namespace wrenlite::formats::onnx {
namespace {

using U = UnaryFunction;

void batch_norm(NodeReader& n) {
  const ops::BatchNorm op{n.real("epsilon", 1e-5F)};
  const float momentum = n.real("momentum", 0.9F);
  // MXNet wrote spatial = 0 beside ordinary statistics, which have one value for each channel.
  const Tensor scale = n.input(1).constant();
  if (!n.flag("spatial", true) && !(scale && scale.shape().rank() == 1)) {
    std::vector<Var> flat(1);
    for (size_t i = 1; i <= 4; ++i) flat.push_back(reshape(n.input(i), {-1}));
    const Var channels = concat(
        {slice(shape_of(n.input(0)), 0, 0, 1), shape_of(flat[1]), ints(n.builder(), {-1})}, 0);
    flat[0] = reshape_to(n.input(0), channels);
    return n.gives(reshape_to(n.builder().add(op, flat), shape_of(n.input(0))));
  }
  if (!n.flag("training_mode")) {
    return n.gives(
        n.builder().add(op, {n.input(0), n.input(1), n.input(2), n.input(3), n.input(4)}));
  }
  const Var x = reshape_keeping(to_float(n.input(0)), {0, 0, -1});
  const Var mean = reduce(Reduction::mean, x, {0, 2}, false);
  const Var variance =
      reduce(Reduction::mean, unary(U::square, x - unsqueeze(mean, {1})), {0, 2}, false);
  n.gives(n.builder().add(op, {n.input(0), n.input(1), n.input(2), mean, variance}));
  n.gives(n.input(3) * momentum + cast_like(mean * (1 - momentum), n.input(3)));
  n.gives(n.input(4) * momentum + cast_like(variance * (1 - momentum), n.input(4)));
}

void group_norm(NodeReader& n) {
  n.expect("stash_type", 1);
  const int64_t groups = n.integer("num_groups");
  require(groups > 0, "there must be at least one group");
  n.becomes(ops::GroupNorm{groups, n.real("epsilon", 1e-5F)}, 3);
}

std::vector<Var> normalize(NodeReader& n, bool centre, Var bias) {
  n.expect("stash_type", 1);
  const ops::LayerNorm op{n.integer("axis", -1), n.real("epsilon", 1e-5F), centre};
  return n.builder().add(op, {n.input(0), n.input(1), bias}, n.output_count() > 1 ? 3 : 1);
}

void layer_norm(NodeReader& n) {
  const std::vector<Var> results = normalize(n, true, n.optional_input(2));
  n.gives(results[0]);
  for (size_t i = 1; i < results.size(); ++i) n.gives(cast(results[i], DType::f32));
}

void rms_norm(NodeReader& n) { n.gives(cast_like(normalize(n, false, {})[0], n.input(1))); }

void local_response_norm(NodeReader& n) {
  n.becomes(ops::LocalResponseNorm{n.integer("size"), n.real("alpha", 1e-4F), n.real("beta", 0.75F),
                                   n.real("bias", 1)},
            1);
}

void lp_norm(NodeReader& n) {
  const int64_t p = n.integer("p", 2);
  require_supported(p == 1 || p == 2, "p = {} is not supported", p);
  const Var x = to_float(n.input(0));
  const Var sum =
      reduce(Reduction::sum, unary(p == 1 ? U::abs : U::square, x), {n.integer("axis", -1)});
  const Var norm = p == 1 ? sum : unary(U::sqrt, sum);
  const Var is_zero = binary(BinaryFunction::equal, norm, scalar_like(x, 0));
  n.gives(cast_like(x / where(is_zero, scalar_like(x, 1), norm), n.input(0)));
}

void mean_variance_norm(NodeReader& n) {
  // The two flags are those of the experimental operator before opset 9.
  const Dims usual = n.flag("across_channels") ? Dims{0, 1, 2, 3} : Dims{0, 2, 3};
  const Dims axes = n.has("axes") ? n.dims("axes") : usual;
  const Var x = to_float(n.input(0));
  const Var centred = x - reduce(Reduction::mean, x, axes);
  if (!n.flag("normalize_variance", true)) return n.gives(cast_like(centred, n.input(0)));
  const Var deviation = unary(U::sqrt, reduce(Reduction::mean, unary(U::square, centred), axes));
  n.gives(cast_like(centred / (deviation + n.real("epsilon", 1e-9F)), n.input(0)));
}

Var log_softmax(Var x, int64_t axis) { return x.builder().add(ops::Softmax{axis, true}, {x}); }

Var hardmax(Var x, int64_t axis) {
  const Var largest = x.builder().add(ops::ArgExtreme{axis}, {x});
  return x.builder().add(ops::ScatterElements{axis},
                         {expand_to(scalar_like(x, 0), shape_of(x)), largest,
                          expand_to(scalar_like(x, 1), shape_of(largest))});
}

template <Var (*function)(Var, int64_t)>
void along_axis(NodeReader& n) {
  n.gives(apply_like_softmax(function, n.input(0), n.integer("axis", n.opset() >= 13 ? -1 : 1),
                             n.opset()));
}

constexpr Rule kNormalizationRules[] = {
    {"BatchNormalization", batch_norm, 7},
    {"GroupNormalization", group_norm},
    {"Hardmax", along_axis<hardmax>},
    {"InstanceNormalization",
     [](NodeReader& n) {
       n.becomes(ops::GroupNorm{0, n.real("epsilon", 1e-5F)}, 3);
     }},
    {"LRN", local_response_norm},
    {"LayerNormalization", layer_norm},
    {"LogSoftmax", along_axis<log_softmax>},
    {"LpNormalization", lp_norm},
    {"MeanVarianceNormalization", mean_variance_norm},
    {"RMSNormalization", rms_norm},
    // Not in the standard, but ONNX Runtime's optimiser puts it in this domain.
    {"SimplifiedLayerNormalization", rms_norm},
    {"Softmax", along_axis<softmax>},
};

}  // namespace

Rules normalization_rules() { return selected_rules<"onnx", kNormalizationRules>(); }

}  // namespace wrenlite::formats::onnx
