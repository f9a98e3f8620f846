#include "ops/megengine/nms_keep.h"

#include <algorithm>

#include "dnn/core/budget.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

constexpr int64_t kBoxSize = 4;

float area(const float* box) { return (box[2] - box[0]) * (box[3] - box[1]); }

bool overlaps(const float* a, const float* b, float threshold) {
  const auto shared = [&](int axis) {
    return std::max(std::min(a[axis + 2], b[axis + 2]) - std::max(a[axis], b[axis]), 0.0F);
  };
  const float intersection = shared(0) * shared(1);
  return intersection > (area(a) + area(b) - intersection) * threshold;
}

int32_t suppress(const float* boxes, int64_t count, float threshold, std::span<int32_t> kept) {
  auto end = kept.begin();
  for (int32_t i = 0; i < count && end != kept.end(); ++i) {
    checkpoint();
    const auto hides = [&](int32_t better) {
      return overlaps(boxes + i * kBoxSize, boxes + better * kBoxSize, threshold);
    };
    if (std::none_of(kept.begin(), end, hides)) *end++ = i;
  }
  std::fill(end, kept.end(), end == kept.begin() ? 0 : end[-1]);
  return static_cast<int32_t>(end - kept.begin());
}

}  // namespace

void NmsKeep::infer(InferContext& context) const {
  const Shape boxes = context.input(0, DType::f32).shape;
  require(boxes.rank() == 3 && boxes[1] < INT32_MAX && boxes[2] == kBoxSize,
          "expected boxes {{B, N, 4}}, got {}", boxes);
  context.set_output(0, {DType::i32, {boxes[0], max_output}});
  context.set_output(1, {DType::i32, {boxes[0]}});
}

dnn::Kernel NmsKeep::bind(const BindContext& context) const {
  return {[*this, boxes = context.input(0).shape](const dnn::Frame& frame) {
    frame.pool->parallel_for(boxes[0], [&](int64_t b, int) {
      const int32_t count =
          suppress(frame.in<float>(0) + b * boxes[1] * kBoxSize, boxes[1], iou_threshold,
                   std::span(frame.out<int32_t>(0) + b * max_output, max_output));
      if (frame.out<int32_t>(1) != nullptr) frame.out<int32_t>(1)[b] = count;
    });
  }};
}

}  // namespace wrenlite::ops
