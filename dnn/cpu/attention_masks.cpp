#include "dnn/cpu/attention_masks.h"

#include <cstring>

namespace wrenlite::dnn::cpu {
namespace {

// Masks are searched in runs of this many keys.
constexpr int64_t kKeysPerSearch = 32;

using KeyRun = std::array<float, kKeysPerSearch>;

KeyRun reduce_mask(const MicroKernels& micro, Reduction reduction, const MaskRows& masks,
                   int64_t first_key) {
  KeyRun results;
  micro.reduce_columns(reduction, advanced(masks.mask, 0, first_key), results.data(),
                       masks.mask.pitch == 0 ? 1 : masks.rows, kKeysPerSearch);
  return results;
}

bool has_flag(const MaskRows& masks, bool flag, int64_t first_key) {
  for (int64_t row = 0; row < (masks.flags.pitch == 0 ? 1 : masks.rows); ++row) {
    if (std::memchr(advanced(masks.flags, row, first_key).data, flag ? 1 : 0, kKeysPerSearch))
      return true;
  }
  return false;
}

bool is_run_shut(const MicroKernels& micro, const ScoreRules& rules, const MaskRows& masks,
                 int64_t first_key) {
  const auto shuts = [](float term) { return term <= MaskSurvey::kShut; };
  if (masks.flags.data != nullptr) {
    if (shuts(rules.fill) && !has_flag(masks, !rules.fills_if, first_key)) return true;
    if (rules.fills_last && !shuts(rules.fill)) return false;
  }
  return masks.mask.data != nullptr && shuts(masks.mask.data[first_key]) &&
         std::ranges::all_of(reduce_mask(micro, Reduction::max, masks, first_key), shuts);
}

bool is_run_clear(const MicroKernels& micro, const ScoreRules& rules, const MaskRows& masks,
                  int64_t first_key) {
  if (masks.flags.data != nullptr && has_flag(masks, rules.fills_if, first_key)) return false;
  return masks.mask.data == nullptr ||
         (reduce_mask(micro, Reduction::max, masks, first_key) == KeyRun{} &&
          reduce_mask(micro, Reduction::min, masks, first_key) == KeyRun{});
}

}  // namespace

void MaskSurvey::update(const MicroKernels& micro, const ScoreRules& rules, const MaskRows& masks,
                        IndexRange seen) {
  if (masks.mask.data == nullptr && masks.flags.data == nullptr) {
    open_ = seen;
    first_masked_ = INT64_MAX;
    return;
  }
  if (masks.mask.data != masks_.mask.data || masks.flags.data != masks_.flags.data ||
      masks.rows != masks_.rows || seen.begin != seen_.begin || seen.end != seen_.end) {
    masks_ = masks;
    open_ = seen_ = seen;
    first_masked_.reset();
    while (open_.size() > kKeysPerSearch &&
           is_run_shut(micro, rules, masks, open_.end - kKeysPerSearch))
      open_.end -= kKeysPerSearch;
    while (open_.size() > kKeysPerSearch && is_run_shut(micro, rules, masks, open_.begin))
      open_.begin += kKeysPerSearch;
    return;
  }
  // This search costs as much as applying the masks once, so it waits until they have come back.
  if (first_masked_ || (masks.mask.pitch == 0 && masks.flags.data == nullptr)) return;
  int64_t key = open_.begin;
  while (key + kKeysPerSearch <= open_.end && is_run_clear(micro, rules, masks, key))
    key += kKeysPerSearch;
  first_masked_ = key;
}

}  // namespace wrenlite::dnn::cpu
