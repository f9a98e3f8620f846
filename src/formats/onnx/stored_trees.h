#pragma once

#include <vector>

#include "ops/classical/forest.h"

namespace wrenlite::formats::onnx {

/// The trees of any of ONNX's three operators, as the file has them. Nothing is checked yet.
struct StoredTrees {
  /// In the order of TreeEnsemble's numbers.
  enum class Mode : uint8_t { leq, lt, gte, gt, eq, neq, member, leaf };

  struct Node {
    Mode mode = Mode::leaf;
    bool missing_is_true = false;
    int64_t feature = 0;
    double threshold = 0;
    /// Indices of nodes.
    int64_t if_true = 0;
    int64_t if_false = 0;
    /// A leaf's first weight, or the first of a node's members.
    int64_t first = kNone;
  };

  struct Weight {
    int64_t target = 0;
    double value = 0;
    /// The next of the same leaf.
    int64_t next = kNone;
  };

  static constexpr int64_t kNone = -1;

  std::vector<Node> nodes;
  std::vector<int64_t> roots;
  std::vector<Weight> weights;
  /// NaN ends each node's.
  std::vector<double> members;
};

/// Adds an ops::Forest on the rows of x. Nodes may share children, but a cycle or an index out of
/// range is an Error. It takes time linear in the nodes, but for sorting the members of sets.
Var add_forest(const StoredTrees& trees, int64_t targets, dnn::TreeAggregate aggregate, Var x);

}  // namespace wrenlite::formats::onnx
