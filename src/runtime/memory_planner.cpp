#include "runtime/memory_planner.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "dnn/core/arithmetic.h"
#include "dnn/core/buffer.h"

namespace wrenlite {
namespace {

/// The placed blocks, indexed by time, so that finding those that overlap a lifetime costs in
/// proportion to how many do and not to the size of the graph.
class Timeline {
 public:
  using Range = std::pair<int64_t, int64_t>;

  explicit Timeline(int steps) : steps_(steps), covering_(2 * size_t(steps)), starting_(steps) {}

  void add(const Lifetime& life, const Range& range) {
    starting_[life.first].push_back(range);
    // The nodes of a segment tree that cover [first, last].
    for (int low = life.first + steps_, high = life.last + 1 + steps_; low < high;
         low /= 2, high /= 2) {
      if (low % 2 == 1) covering_[low++].push_back(range);
      if (high % 2 == 1) covering_[--high].push_back(range);
    }
  }

  std::vector<Range> overlapping(const Lifetime& life) const {
    std::vector<Range> found;
    const auto collect = [&](const auto& more) {
      found.insert(found.end(), more.begin(), more.end());
    };
    for (int node = life.first + steps_; node > 0; node /= 2) collect(covering_[node]);
    for (int step = life.first + 1; step <= life.last; ++step) collect(starting_[step]);
    return found;
  }

 private:
  int steps_;
  std::vector<std::vector<Range>> covering_;
  std::vector<std::vector<Range>> starting_;
};

}  // namespace

MemoryPlan plan_memory(std::span<const Lifetime> lifetimes) {
  std::vector<size_t> by_size(lifetimes.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::sort(by_size.begin(), by_size.end(), [&](size_t a, size_t b) {
    return std::pair(lifetimes[b].bytes, a) < std::pair(lifetimes[a].bytes, b);
  });
  int steps = 0;
  for (const Lifetime& life : lifetimes) steps = std::max(steps, life.last + 1);

  MemoryPlan plan{std::vector<int64_t>(lifetimes.size())};
  Timeline timeline(steps);
  for (const size_t index : by_size) {
    const int64_t bytes = round_up(lifetimes[index].bytes, kBufferAlignment);
    if (bytes == 0) continue;
    std::vector<Timeline::Range> taken = timeline.overlapping(lifetimes[index]);
    std::sort(taken.begin(), taken.end());
    int64_t offset = 0;
    for (const auto& [begin, end] : taken) {
      if (begin - offset >= bytes) break;
      offset = std::max(offset, end);
    }
    plan.offsets[index] = offset;
    plan.bytes = std::max(plan.bytes, checked_add(offset, bytes));
    timeline.add(lifetimes[index], {offset, offset + bytes});
  }
  return plan;
}

}  // namespace wrenlite
