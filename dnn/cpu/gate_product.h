#pragma once

#include "dnn/cpu/gemm.h"
#include "dnn/cpu/product_loops.h"

namespace wrenlite::dnn::cpu {

/// Some gates of a recurrent cell, with one product between the state and their weights. Its
/// columns are interleaved: for each vector of hidden units, a vector for each gate. So a range of
/// panels gives all that a range of units needs.
class GateProduct {
 public:
  using Finish = void (*)(const CellUnits&);

  GateProduct(const MicroKernels& micro, int64_t hidden, IndexRange gates, Finish finish);

  int64_t packed_size() const { return panels_.size(); }
  int64_t first_gate() const { return gates_.begin; }
  int64_t gates() const { return gates_.size(); }

  /// Part `index` of the panels, cut so that no unit's gates are apart. It may be empty.
  IndexRange panels_of(int64_t parts, int64_t index) const;
  IndexRange units_of(IndexRange panels) const;

  /// `weights` are those of all gates of one direction.
  void pack(const float* weights, float* packed) const;
  /// The order in which it takes the panels does not change the sums.
  void multiply(Source state, int64_t rows, const float* packed, IndexRange panels, bool backwards,
                Target sums) const;
  /// Applies the gates to their sums.
  void finish(const CellUnits& units) const { finish_(units); }

 private:
  const MicroKernels* micro_;
  int64_t hidden_;
  IndexRange gates_;
  Finish finish_;
  Panels panels_;
  /// The fewest panels that hold whole units.
  int64_t group_panels_;
};

}  // namespace wrenlite::dnn::cpu
