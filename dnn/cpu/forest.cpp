// Many walks go down in lockstep, without branches. Each step waits for two loads, but the walks do
// not wait for each other, and nothing is mispredicted. The loads are scalar, so one loop serves
// every instruction set.

#include "dnn/core/forest.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "dnn/core/selection.h"
#include "dnn/cpu/sampling/tables.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

// Of a block's rows, this many go down a tree together, in registers.
constexpr int64_t kWalks = 8;
// Trees up to this deep are mostly full, so it does not pay to ask which walks have arrived.
constexpr uint32_t kUncheckedSteps = 8;
// With fewer rows, each goes down all trees at once.
constexpr int64_t kLeastRowsInBlocks = 2 * kWalks;
// A block of rows goes through each tree in turn. Its keys should stay in the cache, but a large
// tree needs many rows to pay for its own way there.
constexpr int64_t kLeastBlockRows = 64;
constexpr int64_t kMostBlockKeys = 1 << 15;
constexpr int64_t kStepsPerThread = 1 << 12;
constexpr uint32_t kLevelsPerCheckpoint = 64;

uint32_t next_node(const TreeNode& node, TreeKey key) {
  return node.next + (node.threshold < key ? 1 : 0);
}

/// Takes rows down one tree. Each group of kWalks rows has kWalks keys for each column.
[[gnu::noinline]] void walk_rows(const TreeNode* nodes, uint32_t root, uint32_t depth,
                                 Rows<const TreeKey> groups, int64_t rows, uint32_t* leaves) {
  for (int64_t row = 0; row < rows; row += kWalks, groups.data += groups.pitch) {
    if (depth > kLevelsPerCheckpoint) checkpoint();
    std::array<uint32_t, kWalks> at{};
    at.fill(root);
    for (uint32_t step = 0; step < depth; ++step) {
      uint32_t columns = 0;
#pragma GCC unroll 8
      for (size_t i = 0; i < kWalks; ++i) {
        const TreeNode& node = nodes[at[i]];
        columns |= node.column;
        at[i] = next_node(node, groups.data[node.column * size_t{kWalks} + i]);
      }
      if (step >= kUncheckedSteps && columns == 0) break;
    }
    std::copy_n(at.begin(), kWalks, leaves + row);
  }
}

/// Takes one row down `count` trees, a level at a time, so that their cache misses overlap. Every
/// few levels, the walks that have arrived drop out. `lists` has room for 2 * count numbers.
[[gnu::noinline]] void walk_trees(const TreeNode* nodes, uint32_t first_root, size_t count,
                                  uint32_t depth, const TreeKey* keys, uint32_t* lists,
                                  uint32_t* leaves) {
  constexpr uint32_t kFirstSteps = 5;
  constexpr uint32_t kLaterSteps = 3;
  const auto take_steps = [&](uint32_t* at, uint32_t steps) {
    for (uint32_t step = 0; step < steps; ++step) {
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) at[i] = next_node(nodes[at[i]], keys[nodes[at[i]].column]);
    }
  };
  for (size_t i = 0; i < count; ++i)
    leaves[i] = next_node(nodes[first_root + i], keys[nodes[first_root + i].column]);
  if (depth <= kUncheckedSteps) return take_steps(leaves, std::max(depth, 1U) - 1);

  uint32_t* const at = lists;
  uint32_t* const trees = lists + count;
  std::copy_n(leaves, count, at);
  std::iota(trees, trees + count, 0);
  for (uint32_t round = 0; count > 0; ++round) {
    if (round * kLaterSteps > kLevelsPerCheckpoint) checkpoint();
    take_steps(at, round == 0 ? kFirstSteps : kLaterSteps);
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      const uint32_t node = at[i];
      const uint32_t tree = trees[i];
      leaves[tree] = at[kept] = node;
      trees[kept] = tree;
      kept += nodes[node].is_leaf() ? 0 : 1;
    }
    count = kept;
  }
}

template <class X>
void make_keys(const X* x, std::span<const TreeColumn> columns, TreeKey* keys, int64_t pitch) {
  *keys = kLowestKey;
  for (const TreeColumn& column : columns) {
    keys += pitch;
    const X value = x[column.feature];
    if constexpr (std::is_integral_v<X>) {
      *keys = tree_key(value);
    } else {
      const TreeKey missing = column.missing_is_high != 0 ? kHighestKey : kLowestKey;
      *keys = std::isnan(value) ? missing : tree_key(double{value});
    }
  }
}

/// Adds the weights of `count` leaves, each to the row `pitch` elements after that of the last.
template <class T>
void add_leaves(const ForestProblem& p, const Frame& frame, const uint32_t* leaves, int64_t count,
                T* y, int64_t pitch) {
  const auto* nodes = frame.in<TreeNode>(ForestProblem::kNodes);
  const auto* weights = frame.in<LeafWeight>(ForestProblem::kWeights);
  const auto for_each_weight = [&](const auto& visit) {
    for (int64_t i = 0, further = 0; i < count; ++i, y += pitch) {
      const LeafWeight* weight = weights + nodes[leaves[i]].threshold;
      for (;; ++weight) {
        visit(y[weight->target], static_cast<T>(weight->value));
        if (weight->has_more == 0) [[likely]]
          break;
        if (++further % kWorkPerCheckpoint == 0) checkpoint();
      }
    }
  };
  if (p.aggregate != TreeAggregate::sum) {
    for_each_weight([is_min = p.aggregate == TreeAggregate::min](T& best, T value) {
      if (std::isnan(best) || (is_min ? value < best : value > best)) best = value;
    });
  } else if (pitch == 0 && p.targets == 1) {
    // In memory, each addition would also wait for a store and a load.
    T total = *y;
    for_each_weight([&](T&, T value) { total += value; });
    *y = total;
  } else {
    for_each_weight([](T& total, T value) { total += value; });
  }
}

class ForestWalker {
 public:
  [[gnu::cold]] ForestWalker(const ForestProblem& problem, int threads) : p_(problem) {
    int64_t steps = 0;
    for (const uint32_t depth : std::span(p_.depths, p_.trees)) {
      steps += depth + 1;
      depth_ = std::max(depth_, depth);
    }
    if (p_.rows < kLeastRowsInBlocks) {
      parts_ = std::clamp<int64_t>(steps * p_.rows / kStepsPerThread, 1, threads);
      keys_ = scratch_.add<TreeKey>(p_.rows * (p_.columns + 1));
      leaves_ = scratch_.add<uint32_t>(p_.rows * p_.trees);
      lists_ = scratch_.add<uint32_t>(2 * ceil_div(p_.trees, parts_), threads);
      return;
    }
    const auto team = static_cast<int64_t>(
        std::clamp<double>(double(steps) * double(p_.rows) / kStepsPerThread, 1, threads));
    const int64_t wanted = std::min(std::max(p_.nodes / p_.trees, kLeastBlockRows),
                                    std::max(kMostBlockKeys / (p_.columns + 1), kWalks));
    const int64_t blocks = round_up(ceil_div(p_.rows, wanted), team);
    block_rows_ = round_up(ceil_div(p_.rows, blocks), kWalks);
    parts_ = team;
    keys_ = scratch_.add<TreeKey>(block_rows_ * (p_.columns + 1), threads);
    leaves_ = scratch_.add<uint32_t>(block_rows_, threads);
  }

  int64_t scratch_bytes() const { return scratch_.bytes(); }

  void run(const Frame& frame) const {
    if (block_rows_ == 0) return run_few_rows(frame);
    for_each_task(
        frame, parts_ > 1, ceil_div(p_.rows, block_rows_),
        [&](int64_t block, int thread) { run_block(frame, block * block_rows_, thread); });
  }

 private:
  uint32_t root(int64_t tree) const { return static_cast<uint32_t>(p_.nodes - p_.trees + tree); }

  /// Makes a row's keys, and gives its results their first values.
  [[gnu::noinline]] void start_row(const Frame& frame, int64_t row, TreeKey* keys,
                                   int64_t pitch) const {
    const std::span columns(frame.in<TreeColumn>(ForestProblem::kColumns), p_.columns);
    const float none = p_.aggregate == TreeAggregate::sum ? 0 : NAN;
    const int64_t first = row * p_.features;
    if (p_.dtype == DType::f32) {
      make_keys(frame.in<float>(0) + first, columns, keys, pitch);
      std::fill_n(frame.out<float>(0) + row * p_.targets, p_.targets, none);
      return;
    }
    if (p_.dtype == DType::f64) make_keys(frame.in<double>(0) + first, columns, keys, pitch);
    if (p_.dtype == DType::i64) make_keys(frame.in<int64_t>(0) + first, columns, keys, pitch);
    std::fill_n(frame.out<double>(0) + row * p_.targets, p_.targets, none);
  }

  [[gnu::noinline]] void add(const Frame& frame, const uint32_t* leaves, int64_t count, int64_t row,
                             int64_t pitch) const {
    if (p_.dtype == DType::f32)
      return add_leaves(p_, frame, leaves, count, frame.out<float>(0) + row * p_.targets, pitch);
    add_leaves(p_, frame, leaves, count, frame.out<double>(0) + row * p_.targets, pitch);
  }

  /// Threads share the trees. The caller adds up their leaves, so the order is always the same.
  void run_few_rows(const Frame& frame) const {
    const auto keys_of = [&](int64_t row) { return keys_.in(frame) + row * (p_.columns + 1); };
    const auto leaves_of = [&](int64_t row) { return leaves_.in(frame) + row * p_.trees; };
    for (int64_t row = 0; row < p_.rows; ++row) start_row(frame, row, keys_of(row), 1);
    for_each_task(frame, parts_ > 1, parts_, [&](int64_t part, int) {
      const IndexRange trees = part_of(p_.trees, parts_, part);
      for (int64_t row = 0; row < p_.rows; ++row) {
        walk_trees(frame.in<TreeNode>(ForestProblem::kNodes), root(trees.begin),
                   static_cast<size_t>(trees.size()), depth_, keys_of(row),
                   lists_.in(frame, static_cast<int>(part)), leaves_of(row) + trees.begin);
      }
    });
    for (int64_t row = 0; row < p_.rows; ++row) add(frame, leaves_of(row), p_.trees, row, 0);
  }

  void run_block(const Frame& frame, int64_t first, int thread) const {
    const int64_t rows = std::min(block_rows_, p_.rows - first);
    TreeKey* keys = keys_.in(frame, thread);
    // The last row also fills the places that are left over.
    for (int64_t i = 0; i < round_up(rows, kWalks); ++i) {
      start_row(frame, first + std::min(i, rows - 1),
                keys + i / kWalks * kWalks * (p_.columns + 1) + i % kWalks, kWalks);
    }
    for (int64_t tree = 0; tree < p_.trees; ++tree) {
      checkpoint();
      walk_rows(frame.in<TreeNode>(ForestProblem::kNodes), root(tree), p_.depths[tree],
                {keys, kWalks * (p_.columns + 1)}, rows, leaves_.in(frame, thread));
      add(frame, leaves_.in(frame, thread), rows, first, p_.targets);
    }
  }

  ForestProblem p_;
  /// Of the deepest tree.
  uint32_t depth_ = 0;
  /// 0 for few rows.
  int64_t block_rows_ = 0;
  int64_t parts_ = 1;
  ScratchPlan scratch_;
  ScratchArray<TreeKey> keys_;
  ScratchArray<uint32_t> leaves_;
  ScratchArray<uint32_t> lists_;
};

}  // namespace

Kernel TunedMathKernels::forest(const ForestProblem& problem, int threads) const {
  require_selected<"operator", "Forest">();
  const ForestWalker walker(problem, threads);
  return {[walker](const Frame& frame) { walker.run(frame); }, "lockstep", walker.scratch_bytes()};
}

}  // namespace wrenlite::dnn::cpu
