#include "runtime/memory_planner.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "dnn/core/arithmetic.h"
#include "dnn/core/budget.h"
#include "dnn/core/buffer.h"

namespace wrenlite {
namespace {

// A plan that wastes at most a twentieth is good enough. One or two retries nearly always reach it.
constexpr int64_t kWasteDivisor = 20;
constexpr int kMostRetries = 6;
constexpr int64_t kHarmlessWaste = 256 << 10;
// Restacking visits each step of each life. With longer lives than this on average, it is no
// faster.
constexpr int64_t kMostRestackingWork = 1000;

/// The memory that placed blocks take, in a segment tree over time. Each node joins the ranges that
/// touch, so a query stays cheap even if very many values are alive at once.
class Timeline {
 public:
  using Range = std::pair<int64_t, int64_t>;

  explicit Timeline(int steps) : steps_(steps), nodes_(2 * size_t(steps)) {}

  void add(const Lifetime& life, const Range& range) {
    for (int node = life.first + steps_; node > 0; node /= 2) join(nodes_[node].starting, range);
    for_each_covering(life, [&](int node) { join(nodes_[node].throughout, range); });
  }

  /// The blocks that are alive as `life` begins, and those that begin during it.
  std::vector<Range> overlapping(const Lifetime& life) const {
    std::vector<Range> found;
    const auto collect = [&](const std::vector<Range>& more) {
      found.insert(found.end(), more.begin(), more.end());
    };
    for (int node = life.first + steps_; node > 0; node /= 2) collect(nodes_[node].throughout);
    for_each_covering(life, [&](int node) { collect(nodes_[node].starting); });
    return found;
  }

 private:
  /// Both lists are in order, and their ranges are apart.
  struct Node {
    std::vector<Range> starting;
    std::vector<Range> throughout;
  };

  static void join(std::vector<Range>& ranges, Range added) {
    const auto first = std::partition_point(ranges.begin(), ranges.end(),
                                            [&](const Range& r) { return r.second < added.first; });
    auto last = first;
    for (; last != ranges.end() && last->first <= added.second; ++last) {
      added = {std::min(added.first, last->first), std::max(added.second, last->second)};
    }
    ranges.insert(ranges.erase(first, last), added);
  }

  /// Visits the fewest nodes that make up the lifetime.
  template <class Visit>
  void for_each_covering(const Lifetime& life, const Visit& visit) const {
    for (int low = life.first + steps_, high = life.last + 1 + steps_; low < high;
         low /= 2, high /= 2) {
      if (low % 2 == 1) visit(low++);
      if (high % 2 == 1) visit(--high);
    }
  }

  int steps_;
  std::vector<Node> nodes_;
};

int64_t padded_bytes(const Lifetime& life) { return round_up(life.bytes, kBufferAlignment); }

/// No plan can be smaller.
int64_t most_bytes_alive(std::span<const Lifetime> lifetimes, int steps) {
  PooledVector<int64_t> changes(steps + 1);
  int64_t total = 0;
  for (const Lifetime& life : lifetimes) {
    total = checked_add(total, padded_bytes(life));
    changes[life.first] += padded_bytes(life);
    changes[life.last + 1] -= padded_bytes(life);
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return *std::max_element(changes.begin(), changes.end());
}

/// Gives each block in turn the lowest offset that is free throughout its life.
MemoryPlan place(std::span<const Lifetime> lifetimes, const std::vector<size_t>& order, int steps) {
  MemoryPlan plan{PooledVector<int64_t>(lifetimes.size())};
  Timeline timeline(steps);
  for (const size_t index : order) {
    const int64_t bytes = padded_bytes(lifetimes[index]);
    checkpoint();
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

}  // namespace

MemoryPlan plan_memory(std::span<const Lifetime> lifetimes) {
  std::vector<size_t> order;
  int steps = 0;
  for (size_t index = 0; index < lifetimes.size(); ++index) {
    if (lifetimes[index].bytes > 0) order.push_back(index);
    steps = std::max(steps, lifetimes[index].last + 1);
  }
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return std::pair(lifetimes[b].bytes, a) < std::pair(lifetimes[a].bytes, b);
  });
  const int64_t least = most_bytes_alive(lifetimes, steps);
  const int64_t goal = checked_add(least, least / kWasteDivisor);

  MemoryPlan latest = place(lifetimes, order, steps);
  MemoryPlan best = latest;
  for (int retry = 0; retry < kMostRetries && best.bytes > goal; ++retry) {
    std::stable_partition(order.begin(), order.end(), [&](size_t index) {
      return latest.offsets[index] + lifetimes[index].bytes > goal;
    });
    latest = place(lifetimes, order, steps);
    if (latest.bytes < best.bytes) best = latest;
  }
  return best;
}

std::vector<size_t> stacking_order(const MemoryPlan& plan) {
  std::vector<size_t> order(plan.offsets.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return plan.offsets[a] < plan.offsets[b]; });
  return order;
}

std::optional<MemoryPlan> restack_memory(std::span<const Lifetime> lifetimes,
                                         std::span<const size_t> order) {
  int steps = 0;
  int64_t work = 0;
  for (const Lifetime& life : lifetimes) {
    steps = std::max(steps, life.last + 1);
    work += life.last - life.first;
  }
  if (work > kMostRestackingWork * std::ssize(lifetimes)) return {};
  const int64_t least = most_bytes_alive(lifetimes, steps);

  MemoryPlan plan{PooledVector<int64_t>(lifetimes.size())};
  PooledVector<int64_t> heights(steps);
  for (const size_t index : order) {
    const Lifetime& life = lifetimes[index];
    if (life.bytes == 0) continue;
    const auto first = heights.begin() + life.first;
    const auto end = heights.begin() + life.last + 1;
    plan.offsets[index] = *std::max_element(first, end);
    std::fill(first, end, plan.offsets[index] + padded_bytes(life));
    plan.bytes = std::max(plan.bytes, *first);
  }
  if (plan.bytes - least > std::max(least / kWasteDivisor, kHarmlessWaste)) return {};
  return plan;
}

}  // namespace wrenlite
