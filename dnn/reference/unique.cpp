#include "dnn/reference/unique.h"

#include <algorithm>
#include <numeric>

#include "dnn/core/selection.h"
#include "dnn/reference/math_kernels.h"

namespace wrenlite::dnn {
namespace {

void find_unique(const Frame& frame, const AxisSplit& split, bool sorted) {
  const int64_t count = split.length;
  const auto compare = [&](int64_t a, int64_t b) {
    return compare_slices(frame.in<int64_t>(0), split, a, b);
  };
  const std::span order(reinterpret_cast<int64_t*>(frame.scratch), count);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    return std::is_eq(compare(a, b)) ? a < b : std::is_lt(compare(a, b));
  });

  // Label each slice with the index of the first that equals it. The labels become group numbers
  // below.
  int64_t* groups = frame.out<int64_t>(1);
  int64_t distinct = 0;
  for (const int64_t slice : order) {
    if (distinct == 0 || std::is_neq(compare(order[distinct - 1], slice)))
      order[distinct++] = slice;
    groups[slice] = order[distinct - 1];
  }
  if (!sorted) std::sort(order.begin(), order.begin() + distinct);
  for (const size_t output : {0, 2}) frame.dynamic_out(output).reset({DType::i64, {distinct}});
  const std::span firsts = frame.dynamic_out(0).elements<int64_t>();
  const std::span counts = frame.dynamic_out(2).elements<int64_t>();
  std::copy_n(order.begin(), distinct, firsts.begin());
  std::fill(counts.begin(), counts.end(), 0);
  for (int64_t group = 0; group < distinct; ++group) order[firsts[group]] = group;
  for (int64_t& group : std::span(groups, count)) ++counts[group = order[group]];
}

}  // namespace

Kernel ReferenceMathKernels::unique(const UniqueProblem& problem) const {
  require_selected<"operator", "Unique">();
  return {
      .run = [problem](const Frame& frame) { find_unique(frame, problem.split, problem.sorted); },
      .scratch_bytes = problem.split.length * element_bytes(DType::i64)};
}

}  // namespace wrenlite::dnn
