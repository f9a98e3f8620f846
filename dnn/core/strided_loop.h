#pragma once

#include <array>
#include <span>

#include "dnn/core/layout.h"

namespace wrenlite::dnn {

/// Walks up to four tensors of one shape together, in the memory order of the first. Axes that are
/// adjacent in all of them are merged, so that the innermost runs are as long as they can be.
class StridedLoop {
 public:
  static constexpr int kMaxOperands = 4;
  using Offsets = std::array<int64_t, kMaxOperands>;

  struct Axis {
    int64_t extent = 1;
    Offsets strides{};
  };

  /// The other operands broadcast to the shape of the first.
  StridedLoop(std::initializer_list<Layout> operands);
  /// These axes as they are, from the innermost.
  explicit StridedLoop(std::span<const Axis> axes);

  int rank() const { return rank_; }
  /// Axis 0 is the innermost. Past rank() the extent is 1.
  const Axis& axis(int index) const { return axes_[index]; }
  Axis& axis(int index) { return axes_[index]; }

  /// The number of positions along the axes from `first_axis` outwards.
  int64_t count(int first_axis) const;

  /// Calls visit(offsets) for the positions [begin, end) along the axes from `first_axis` outwards.
  template <class Visit>
  void for_each(int first_axis, int64_t begin, int64_t end, const Visit& visit) const {
    if (begin >= end) return;
    std::array<int64_t, kMaxRank> index{};
    Offsets offsets{};
    for (int64_t a = first_axis, rest = begin; rest > 0; rest /= axes_[a++].extent) {
      index[a] = rest % axes_[a].extent;
      advance(offsets, axes_[a], index[a]);
    }
    for (int64_t position = begin; position < end; ++position) {
      visit(offsets);
      for (int a = first_axis; a < rank_; ++a) {
        advance(offsets, axes_[a], 1);
        if (++index[a] < axes_[a].extent) break;
        advance(offsets, axes_[a], -index[a]);
        index[a] = 0;
      }
    }
  }

  /// Calls visit(offsets) at the start of each run along axis 0.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for_each(1, 0, count(1), visit);
  }

 private:
  static void advance(Offsets& offsets, const Axis& axis, int64_t steps) {
    for (int i = 0; i < kMaxOperands; ++i) offsets[i] += steps * axis.strides[i];
  }

  std::array<Axis, kMaxRank> axes_;
  int rank_ = 0;
};

}  // namespace wrenlite::dnn
