// Candidates are sorted only as far as they are needed, and each is compared with a vector of kept
// boxes at a time.

#include <cmath>
#include <numeric>

#include "dnn/core/selection.h"
#include "dnn/cpu/sampling/lazy_sort.h"
#include "dnn/cpu/sampling/tables.h"
#include "dnn/cpu/work.h"
#include "dnn/reference/box.h"
#include "dnn/reference/ordered_key.h"

namespace wrenlite::dnn::cpu {
namespace {

constexpr int64_t kCandidatesPerCheckpoint = 64;

/// Lists the boxes whose scores are high enough, as keys that ascend from the best, with the box's
/// index in their lower half.
std::span<uint64_t> list_candidates(std::span<const float> scores, const float* least_score,
                                    uint64_t* keys) {
  uint64_t* end = keys;
  const bool takes_all = least_score == nullptr;
  const float least = takes_all ? 0 : *least_score;
  for (size_t i = 0; i < scores.size(); ++i) {
    *end = i;
    end += takes_all ? !std::isnan(scores[i]) : scores[i] > least;
  }
  for (uint64_t& key : std::span(keys, end))
    key |= uint64_t{~ordered_key<uint32_t>(scores[key])} << 32;
  return {keys, end};
}

/// Leaves the kept boxes' indices at the start of `keys`, and returns how many they are.
int64_t suppress_list(const ScoredNmsProblem& p, const SamplingLoops& loops, const Frame& frame,
                      int64_t list, uint64_t* keys, float* kept_boxes) {
  const float* boxes = frame.in<float>(0) + list / p.classes * p.boxes * kBoxSize;
  const std::span scores(frame.in<float>(1) + list * p.boxes, p.boxes);
  const std::span candidates = list_candidates(scores, frame.in<float>(4), keys);
  LazySort order(candidates);
  int64_t kept = 0;
  for (int64_t i = 0; i < std::ssize(candidates) && kept < *frame.in<int64_t>(2); ++i) {
    if (i % kCandidatesPerCheckpoint == 0) checkpoint();
    order.sort_first(i + 1);
    const auto index = static_cast<uint32_t>(keys[i]);
    const Box box = scored_box(p, boxes + index * kBoxSize);
    const float fields[kBoxFields] = {box.low[0], box.low[1], box.high[0], box.high[1], box.area()};
    if (loops.overlaps_any(fields, {kept_boxes, p.boxes}, kept, *frame.in<float>(3))) continue;
    for (int64_t f = 0; f < kBoxFields; ++f) kept_boxes[f * p.boxes + kept] = fields[f];
    keys[kept++] = index;
  }
  return kept;
}

}  // namespace

Kernel TunedImageKernels::scored_nms(const ScoredNmsProblem& p, int threads) const {
  require_selected<"operator", "NonMaxSuppression">();
  if (p.boxes == 0 || p.boxes > UINT32_MAX) return ReferenceImageKernels::scored_nms(p, threads);
  const int64_t lists = p.images * p.classes;
  ScratchPlan scratch;
  const auto keys = scratch.add<uint64_t>(lists * p.boxes);
  const auto counts = scratch.add<int64_t>(lists);
  const auto kept_boxes = scratch.add<float>(lists > 0 ? kBoxFields * p.boxes : 0, threads);
  const auto run = [=, &loops = *micro_.sampling](const Frame& frame) {
    for_each_task(frame, lists >= 2 * grain_for(p.boxes), lists, [&](int64_t list, int thread) {
      counts.in(frame)[list] = suppress_list(p, loops, frame, list, keys.in(frame) + list * p.boxes,
                                             kept_boxes.in(frame, thread));
    });
    const int64_t total = std::accumulate(counts.in(frame), counts.in(frame) + lists, int64_t{0});
    frame.dynamic_out(0).reset({DType::i64, {total, 3}});
    int64_t* y = frame.dynamic_out(0).elements<int64_t>().data();
    for (int64_t list = 0; list < lists; ++list) {
      for (const uint64_t box :
           std::span(keys.in(frame) + list * p.boxes, counts.in(frame)[list])) {
        *y++ = list / p.classes;
        *y++ = list % p.classes;
        *y++ = static_cast<int64_t>(box);
      }
    }
  };
  return {run, "lazy sort", scratch.bytes()};
}

}  // namespace wrenlite::dnn::cpu
