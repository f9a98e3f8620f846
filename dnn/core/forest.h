#pragma once

#include <bit>
#include <cstdint>

#include "dnn/core/dtype.h"

/// Decision trees, in a form that can be walked without branches. It is also what .wren files hold.
namespace wrenlite::dnn {

/// An unsigned integer with the order of the number that it stands for, so that one comparison
/// serves every type, every branch mode and missing values.
using TreeKey = uint64_t;

inline constexpr TreeKey kLowestKey = 0;
inline constexpr TreeKey kHighestKey = UINT64_MAX;

constexpr TreeKey tree_key(int64_t x) { return static_cast<TreeKey>(x) ^ (TreeKey{1} << 63); }

/// For any x but NaN. It lies strictly between kLowestKey and kHighestKey, and -0 is 0.
constexpr TreeKey tree_key(double x) {
  const auto bits = std::bit_cast<int64_t>(x);
  return tree_key(bits < 0 ? INT64_MIN - bits : bits);
}

/// A walk goes on to node `next`, or to the one after it if its row's key in `column` exceeds
/// `threshold`. Both come before this node, so there are no cycles.
///
/// A leaf reads column 0, which holds kLowestKey, and is its own `next`: a walk that has arrived
/// stays. Its `threshold` is the index of its first LeafWeight.
struct TreeNode {
  TreeKey threshold = 0;
  uint32_t column = 0;
  uint32_t next = 0;

  bool is_leaf() const { return column == 0; }
};

/// Column i + 1 of a row's keys comes from entry i of these.
struct TreeColumn {
  uint32_t feature = 0;
  /// If not 0, NaN is kHighestKey, and otherwise kLowestKey.
  uint32_t missing_is_high = 0;
};

struct LeafWeight {
  double value = 0;
  uint32_t target = 0;
  /// If not 0, the leaf also has the next one.
  uint32_t has_more = 0;
};

enum class TreeAggregate : uint8_t { sum, min, max };

/// Each target's result is the aggregate of the weights in the leaves that a row reaches, taken in
/// the order of the trees and in the type of y. A minimum or maximum of none is NaN.
///
/// Frame: x {rows, features}, the nodes, the columns, the weights -> y {rows, targets}, which is
/// float32 if x is, and otherwise float64. The last `trees` nodes are the roots.
struct ForestProblem {
  enum Input { kX, kNodes, kColumns, kWeights };

  /// float32, float64 or int64.
  DType dtype = DType::f32;
  TreeAggregate aggregate = TreeAggregate::sum;
  int64_t rows = 1;
  int64_t features = 1;
  int64_t nodes = 1;
  int64_t columns = 0;
  int64_t trees = 1;
  int64_t targets = 1;
  /// For each tree, the most steps from its root to a leaf. They outlive the kernel.
  const uint32_t* depths = nullptr;
};

}  // namespace wrenlite::dnn
