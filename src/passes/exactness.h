#pragma once

#include <vector>

#include "graph/graph.h"

namespace wrenlite::passes {

/// Where a model can tell an exact result from a rounded one. Every pass and every choice of kernel
/// that changes rounding asks here; docs/architecture.md has the rule.
///
/// Scrutiny spreads backwards from comparisons, casts, divisors and the like, and ends at layers
/// with trained weights. Inexactness spreads forwards from those layers. The analysis needs no
/// types, and describes the graph at the time of construction.
class Exactness {
 public:
  explicit Exactness(const Graph& graph);

  Scrutiny scrutiny(ValueId value) const { return facts_[value].scrutiny; }
  /// Whether the model would notice if an exact result here were rounded.
  bool is_tested(ValueId value) const { return scrutiny(value) >= Scrutiny::domain; }
  /// Whether the value is tested, and is not already rounded by sums with trained weights.
  bool must_be_exact(ValueId value) const { return is_tested(value) && !facts_[value].is_inexact; }

  /// For the result of a convolution or product: whether its terms must be summed as they are, with
  /// no transform or factor applied to the weights.
  bool needs_direct_sums(ValueId result) const { return facts_[result].needs_direct_sums; }
  /// Whether the node that makes this value may take denormals for zero.
  bool may_flush_denormals(ValueId result) const { return facts_[result].may_flush_denormals; }

 private:
  struct Facts {
    Scrutiny scrutiny = Scrutiny::none;
    bool is_inexact = false;
    bool needs_direct_sums = false;
    bool may_flush_denormals = false;
    /// The constant that the value is, or that it is decoded, cast or rearranged from.
    ValueId constant = kNoValue;
  };

  void find_constants(const Graph& graph);
  void spread_scrutiny(const Graph& graph, const Node& node);
  void spread_inexactness(const Graph& graph, const Node& node);

  std::vector<Facts> facts_;
};

}  // namespace wrenlite::passes
