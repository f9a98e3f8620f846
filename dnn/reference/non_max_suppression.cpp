#include <algorithm>
#include <cmath>

#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/reference/box.h"
#include "dnn/reference/image_kernels.h"

namespace wrenlite::dnn {
namespace {

Box from_low_and_high(const float* v) { return {{v[0], v[1]}, {v[2], v[3]}}; }

struct Overlap {
  float intersection_area;
  float union_area;
};

inline Overlap overlap_of(const Box& a, const Box& b) {
  const auto shared = [&](int axis) {
    return std::max(std::min(a.high[axis], b.high[axis]) - std::max(a.low[axis], b.low[axis]),
                    0.0F);
  };
  const float intersection = shared(0) * shared(1);
  return {intersection, a.area() + b.area() - intersection};
}

/// Greedy suppression of `count` candidates, best first. It writes to `kept` the indices of up to
/// `limit` that overlap none before them too much, and returns their end. candidate_at() may read
/// from the same memory.
template <class Index>
Index* suppress(int64_t count, int64_t limit, Index* kept, const auto& candidate_at,
                const auto& box_at, const auto& is_too_much) {
  Index* end = kept;
  for (int64_t i = 0; i < count && end - kept < limit; ++i) {
    checkpoint();
    const Index candidate = candidate_at(i);
    const Box box = box_at(candidate);
    const auto hides = [&](Index better) { return is_too_much(overlap_of(box, box_at(better))); };
    if (std::none_of(kept, end, hides)) *end++ = candidate;
  }
  return end;
}

/// Suppresses the boxes of the class whose scores start at `first`. It appends the indices of the
/// kept ones' scores at `kept`, which has room for all, and returns their end.
int64_t* suppress_class(const ScoredNmsProblem& problem, const Frame& frame, int64_t first,
                        int64_t* kept) {
  const int64_t count = problem.boxes;
  const float* boxes = frame.in<float>(0) + first / count / problem.classes * count * kBoxSize;
  const float* scores = frame.in<float>(1);
  const float threshold = *frame.in<float>(3);
  const float* least_score = frame.in<float>(4);
  int64_t* end = kept;
  for (int64_t i = first; i < first + count; ++i) {
    if (least_score != nullptr ? scores[i] > *least_score : !std::isnan(scores[i])) *end++ = i;
  }
  std::sort(kept, end, [&](int64_t a, int64_t b) {
    return scores[a] != scores[b] ? scores[a] > scores[b] : a < b;
  });
  const auto box_at = [&](int64_t index) {
    return scored_box(problem, boxes + (index - first) * kBoxSize);
  };
  const auto is_too_much = [&](const Overlap& overlap) {
    const float area = overlap.intersection_area;
    return (area == 0 ? 0 : area / overlap.union_area) > threshold;
  };
  return suppress(
      end - kept, *frame.in<int64_t>(2), kept, [&](int64_t i) { return kept[i]; }, box_at,
      is_too_much);
}

/// Fills one image's row of indices, and returns how many of them are not padding.
int32_t suppress_image(const SortedNmsProblem& problem, const float* boxes, int32_t* kept) {
  const auto box_at = [&](int32_t index) { return from_low_and_high(boxes + index * kBoxSize); };
  // MegEngine multiplies where ONNX divides, which rounds differently at the threshold.
  const auto is_too_much = [&](const Overlap& overlap) {
    return overlap.intersection_area > overlap.union_area * problem.iou_threshold;
  };
  int32_t* end = suppress(
      problem.boxes, problem.limit, kept, [](int64_t i) { return static_cast<int32_t>(i); }, box_at,
      is_too_much);
  std::fill(end, kept + problem.limit, end == kept ? 0 : end[-1]);
  return static_cast<int32_t>(end - kept);
}

}  // namespace

Kernel ReferenceImageKernels::scored_nms(const ScoredNmsProblem& problem, int /*threads*/) const {
  require_selected<"operator", "NonMaxSuppression">();
  const int64_t scores = problem.images * problem.classes * problem.boxes;
  const auto run = [problem, scores](const Frame& frame) {
    auto* const kept = reinterpret_cast<int64_t*>(frame.scratch);
    int64_t* end = kept;
    for (int64_t first = 0; first < scores; first += problem.boxes) {
      end = suppress_class(problem, frame, first, end);
    }
    frame.dynamic_out(0).reset({DType::i64, {end - kept, 3}});
    int64_t* y = frame.dynamic_out(0).elements<int64_t>().data();
    for (const int64_t index : std::span(kept, end)) {
      *y++ = index / problem.boxes / problem.classes;
      *y++ = index / problem.boxes % problem.classes;
      *y++ = index % problem.boxes;
    }
  };
  return {.run = run, .scratch_bytes = scores * element_bytes(DType::i64)};
}

Kernel ReferenceImageKernels::sorted_nms(const SortedNmsProblem& problem) const {
  require_selected<"operator", "NmsKeep">();
  return {[problem](const Frame& frame) {
    frame.pool->parallel_for(problem.images, [&](int64_t image, int) {
      const int32_t count =
          suppress_image(problem, frame.in<float>(0) + image * problem.boxes * kBoxSize,
                         frame.out<int32_t>(0) + image * problem.limit);
      if (frame.out<int32_t>(1) != nullptr) frame.out<int32_t>(1)[image] = count;
    });
  }};
}

}  // namespace wrenlite::dnn
