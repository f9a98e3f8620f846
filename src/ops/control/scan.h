#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

struct ScanAxis {
  int64_t axis = 0;
  bool reverse = false;
};

/// A Loop over the slices of some inputs, which stacks what its body gives.
///
/// Inputs: the first states, the scanned inputs, the fixed inputs.
/// The body's inputs: the states, a slice of each scanned input, the fixed inputs.
/// The body's outputs: the next states, a slice of each stacked output.
/// Outputs: the last states, the stacked outputs.
struct Scan {
  static constexpr std::string_view name = "Scan";
  Subgraph body;
  int64_t state_count = 0;
  std::vector<ScanAxis> scanned;
  std::vector<ScanAxis> stacked;

  std::vector<Var> expand(const ExpandContext& context) const;
  void for_each_subgraph(FunctionRef<void(Subgraph&)> visit) { visit(body); }
};

/// Inputs: x. Moves its first axis to `axis`, whatever its rank.
struct MoveFirstAxis {
  static constexpr std::string_view name = "MoveFirstAxis";
  int64_t axis = 0;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops
