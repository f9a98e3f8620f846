#include "ops/classical/one_vs_one.h"

#include "dnn/core/math_kernels.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

void OneVsOne::infer(InferContext& context) const {
  const Shape terms = context.input(0, DType::f32).shape;
  require(
      terms.rank() == 3 && terms[2] > 0 && terms[1] - 1 == terms[2] && context.output_count() == 2,
      "{} are not the terms for each pair of classes", terms);
  const Shape pairs = {checked_mul(terms[1], terms[2]) / 2};
  const bool has_probabilities = context.has_input(2);
  for (size_t i = 1; i <= (has_probabilities ? 3 : 1); ++i) {
    require(context.input(i, DType::f32).shape == pairs,
            "{} pairs of classes cannot have {} values", pairs[0], context.input(i).shape);
  }
  context.set_output(0, {DType::i64, {terms[0]}});
  context.set_output(1, {DType::f32, {terms[0], has_probabilities ? terms[1] : pairs[0]}});
}

dnn::Kernel OneVsOne::bind(const BindContext& context) const {
  const Shape& terms = context.input(0).shape;
  return context.kernels().math().one_vs_one({terms[0], terms[1]}, context.threads());
}

}  // namespace wrenlite::ops
