#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/indexing/scatter.h"
#include "ops/layers/normalization.h"

namespace wrenlite::formats::onnx {
namespace {

Var negative_log_likelihood(NodeReader& n, Var log_probabilities) {
  Var target = cast(n.input(1), DType::i64);
  const Var zero = scalar_like(log_probabilities, 0);
  const Var is_ignored = n.has("ignore_index") ? binary(BinaryFunction::equal, target,
                                                        scalar(n, n.integer("ignore_index")))
                                               : scalar(n, false);
  target = where(is_ignored, scalar_like(target, 0), target);
  const Var picked = squeeze(
      n.builder().add(ops::GatherElements{1}, {log_probabilities, unsqueeze(target, {1})}), {1});
  const Var class_weights = n.optional_input(2);
  const Var weights =
      class_weights ? gather(class_weights, target, 0) : expand_to(zero + 1, shape_of(target));
  Var losses = where(is_ignored, zero, -picked * weights);

  enum class Summary { none, sum, mean };
  const Summary summary = n.choice("reduction", Summary::mean, {"none", "sum", "mean"});
  if (summary != Summary::none) losses = reduce(Reduction::sum, losses, {}, false);
  if (summary != Summary::mean) return losses;
  return losses / reduce(Reduction::sum, where(is_ignored, zero, weights), {}, false);
}

void cross_entropy(NodeReader& n) {
  const Var log_probabilities = n.builder().add(ops::Softmax{1, true}, {n.input(0)});
  n.gives(negative_log_likelihood(n, log_probabilities));
  n.gives(log_probabilities);
}

constexpr Rule kLossesRules[] = {
    {"NegativeLogLikelihoodLoss",
     [](NodeReader& n) { n.gives(negative_log_likelihood(n, n.input(0))); }},
    {"SoftmaxCrossEntropyLoss", cross_entropy},
};

}  // namespace

Rules loss_rules() { return selected_rules<"onnx", kLossesRules>(); }

}  // namespace wrenlite::formats::onnx
