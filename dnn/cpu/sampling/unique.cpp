// Slices are grouped through a hash table, so only the distinct ones are sorted, if any.

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "dnn/core/selection.h"
#include "dnn/cpu/sampling/lazy_sort.h"
#include "dnn/cpu/sampling/tables.h"
#include "dnn/cpu/work.h"
#include "dnn/reference/unique.h"

namespace wrenlite::dnn::cpu {
namespace {

struct DistinctSlice {
  /// Its first element, which mostly decides the order.
  int64_t key;
  int64_t first;

  bool operator<(const DistinctSlice& other) const { return key < other.key; }
};

class SliceGrouper {
 public:
  explicit SliceGrouper(const UniqueProblem& p)
      : p_(p),
        slot_count_(std::bit_ceil<uint64_t>(2 * p.split.length)),
        slots_(scratch_.add<int32_t>(slot_count_)),
        distinct_(scratch_.add<DistinctSlice>(p.split.length)) {}

  int64_t scratch_bytes() const { return scratch_.bytes(); }

  void run(const Frame& frame) const {
    const int64_t* x = frame.in<int64_t>(0);
    const std::span groups(frame.out<int64_t>(1), p_.split.length);
    const std::span distinct = label_by_first(x, groups, slots_.in(frame), distinct_.in(frame));
    if (p_.sorted && is_scalar()) {
      LazySort(distinct).sort_first(std::ssize(distinct));
    } else if (p_.sorted) {
      std::sort(distinct.begin(), distinct.end(), [&](const auto& a, const auto& b) {
        return a.key != b.key ? a < b : std::is_lt(compare_slices(x, p_.split, a.first, b.first));
      });
    }
    for (const size_t output : {0, 2})
      frame.dynamic_out(output).reset({DType::i64, {std::ssize(distinct)}});
    const std::span firsts = frame.dynamic_out(0).elements<int64_t>();
    const std::span counts = frame.dynamic_out(2).elements<int64_t>();
    std::ranges::fill(counts, 0);
    int32_t* group_of_first = slots_.in(frame);
    for (int32_t group = 0; group < std::ssize(distinct); ++group)
      group_of_first[firsts[group] = distinct[group].first] = group;
    for (int64_t& group : groups) ++counts[group = group_of_first[group]];
  }

 private:
  bool is_scalar() const { return p_.split.outer * p_.split.inner == 1; }

  uint64_t hash(const int64_t* x, int64_t slice) const {
    // No input can be made to collide under a seed that it does not know. Results do not depend on
    // it.
    static const uint64_t kSeed = std::random_device()();
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const auto [outer, length, inner] = p_.split;
    uint64_t mixed = kSeed;
    for (int64_t o = 0; o < outer; ++o) {
      for (const int64_t element : std::span(x + (o * length + slice) * inner, inner)) {
        mixed = (mixed ^ element) * kGoldenRatio;
        mixed = (mixed ^ mixed >> 32) * kGoldenRatio;
      }
    }
    return mixed >> (64 - std::countr_zero(slot_count_));
  }

  /// Labels each slice with the first that equals it, and lists those in order of appearance.
  std::span<DistinctSlice> label_by_first(const int64_t* x, std::span<int64_t> labels,
                                          int32_t* slots, DistinctSlice* distinct) const {
    std::fill_n(slots, slot_count_, -1);
    size_t count = 0;
    for (int32_t slice = 0; slice < std::ssize(labels); ++slice) {
      uint64_t slot = hash(x, slice);
      while (slots[slot] >= 0 && std::is_neq(compare_slices(x, p_.split, slots[slot], slice)))
        slot = (slot + 1) & (slot_count_ - 1);
      if (slots[slot] < 0) {
        slots[slot] = slice;
        distinct[count++] = {x[slice * p_.split.inner], slice};
      }
      labels[slice] = slots[slot];
    }
    return {distinct, count};
  }

  UniqueProblem p_;
  uint64_t slot_count_;
  ScratchPlan scratch_;
  ScratchArray<int32_t> slots_;
  ScratchArray<DistinctSlice> distinct_;
};

}  // namespace

Kernel TunedMathKernels::unique(const UniqueProblem& p) const {
  require_selected<"operator", "Unique">();
  const auto [outer, length, inner] = p.split;
  if (outer * length * inner == 0 || length > INT32_MAX) return ReferenceMathKernels::unique(p);
  const SliceGrouper grouper(p);
  return {[grouper](const Frame& frame) { grouper.run(frame); }, "hash", grouper.scratch_bytes()};
}

}  // namespace wrenlite::dnn::cpu
