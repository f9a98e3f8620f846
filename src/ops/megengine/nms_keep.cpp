#include "ops/megengine/nms_keep.h"

#include "dnn/core/image_kernels.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

void NmsKeep::infer(InferContext& context) const {
  const Shape boxes = context.input(0, DType::f32).shape;
  require(boxes.rank() == 3 && boxes[1] < INT32_MAX && boxes[2] == 4,
          "expected boxes {{B, N, 4}}, got {}", boxes);
  context.set_output(0, {DType::i32, {boxes[0], max_output}});
  context.set_output(1, {DType::i32, {boxes[0]}});
}

dnn::Kernel NmsKeep::bind(const BindContext& context) const {
  const Shape& boxes = context.input(0).shape;
  return context.kernels().image().sorted_nms({boxes[0], boxes[1], max_output, iou_threshold});
}

}  // namespace wrenlite::ops
