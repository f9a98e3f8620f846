#include "ops/image/non_max_suppression.h"

#include "dnn/core/image_kernels.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

void NonMaxSuppression::infer(InferContext& context) const {
  const Shape boxes = context.input(kBoxes, DType::f32).shape;
  const Shape scores = context.input(kScores, DType::f32).shape;
  require(scores.rank() == 3 && boxes == Shape{scores[0], scores[2], 4},
          "the boxes {} do not suit the scores {}", boxes, scores);
  for (const Input index : {kLimit, kOverlap, kLeastScore}) {
    if (index == kLeastScore && !context.has_input(index)) continue;
    const TensorType given = context.input(index, index == kLimit ? DType::i64 : DType::f32);
    require(given.shape.product() == 1, "expected a single value, got a tensor of {}", given);
  }
  context.set_dynamic_output(0);
}

dnn::Kernel NonMaxSuppression::bind(const BindContext& context) const {
  const Shape& scores = context.input(kScores).shape;
  return context.kernels().image().scored_nms({scores[0], scores[1], scores[2], centred_boxes},
                                              context.threads());
}

}  // namespace wrenlite::ops
