#pragma once

#include "dnn/core/forest.h"
#include "graph/operator.h"

namespace wrenlite::ops {

/// Decision trees: see dnn::ForestProblem.
/// Inputs: x {rows, features}, and three int64 constants that hold the bytes of the nodes {n, 2},
/// the columns {c, 1} and the leaves' weights {w, 2}. Gives {rows, targets}.
struct Forest {
  static constexpr std::string_view name = "Forest";
  int64_t trees = 1;
  int64_t targets = 1;
  dnn::TreeAggregate aggregate = dnn::TreeAggregate::sum;
  /// Whether the thresholds are the keys of int64, which x is cast to. Otherwise any x but float64
  /// is cast to float32.
  bool compares_integers = false;

  bool operator==(const Forest&) const = default;
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
