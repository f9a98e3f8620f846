#include "ops/image/non_max_suppression.h"

#include <algorithm>
#include <cmath>

#include "dnn/core/budget.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

using enum NonMaxSuppression::Input;

float intersection_over_union(const float* a, const float* b, bool centred) {
  float common = 1;
  float area_a = 1;
  float area_b = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const auto span = [&](const float* box) -> std::pair<float, float> {
      if (!centred) return std::minmax(box[axis], box[axis + 2]);
      return {box[axis] - box[axis + 2] / 2, box[axis] + box[axis + 2] / 2};
    };
    const auto [a_low, a_high] = span(a);
    const auto [b_low, b_high] = span(b);
    const float shared = std::min(a_high, b_high) - std::max(a_low, b_low);
    if (shared <= 0) return 0;
    common *= shared;
    area_a *= a_high - a_low;
    area_b *= b_high - b_low;
  }
  return common / (area_a + area_b - common);
}

/// Appends the indices in the scores of the boxes that one class takes, and returns the new end.
/// The memory from `taken` on has room for all `count` candidates.
int64_t* take_boxes(const dnn::Frame& frame, bool centred, const float* boxes, int64_t first,
                    int64_t count, int64_t* taken) {
  const float* scores = frame.in<float>(kScores);
  const float* least = frame.in<float>(kLeastScore);
  int64_t* end = taken;
  for (int64_t i = first; i < first + count; ++i) {
    if (least != nullptr ? scores[i] > *least : !std::isnan(scores[i])) *end++ = i;
  }
  std::sort(taken, end, [&](int64_t a, int64_t b) {
    return scores[a] != scores[b] ? scores[a] > scores[b] : a < b;
  });
  int64_t* kept = taken;
  for (const int64_t candidate : std::span(taken, end)) {
    if (kept - taken >= *frame.in<int64_t>(kLimit)) break;
    checkpoint();
    const auto overlaps = [&](int64_t other) {
      return intersection_over_union(boxes + 4 * (candidate - first), boxes + 4 * (other - first),
                                     centred) > *frame.in<float>(kOverlap);
    };
    if (std::none_of(taken, kept, overlaps)) *kept++ = candidate;
  }
  return kept;
}

}  // namespace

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
  const auto run = [size = scores.product(), classes = scores[1], count = scores[2],
                    centred = centred_boxes](const dnn::Frame& frame) {
    auto* const taken = reinterpret_cast<int64_t*>(frame.scratch);
    int64_t* end = taken;
    for (int64_t first = 0; first < size; first += count) {
      const float* boxes = frame.in<float>(kBoxes) + first / count / classes * count * 4;
      end = take_boxes(frame, centred, boxes, first, count, end);
    }
    frame.dynamic_out(0).reset({DType::i64, {end - taken, 3}});
    int64_t* y = frame.dynamic_out(0).elements<int64_t>().data();
    for (const int64_t index : std::span(taken, end)) {
      *y++ = index / count / classes;
      *y++ = index / count % classes;
      *y++ = index % count;
    }
  };
  return {.run = run, .scratch_bytes = scores.product() * element_bytes(DType::i64)};
}

}  // namespace wrenlite::ops
