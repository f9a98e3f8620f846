#include "dnn/core/strided_loop.h"

#include <algorithm>

namespace wrenlite::dnn {

StridedLoop::StridedLoop(std::initializer_list<Layout> operands) {
  const Shape& shape = operands.begin()->shape;
  if (shape.contains(0)) {
    axes_[rank_++].extent = 0;
    return;
  }
  std::array<Strides, kMaxOperands> strides;
  strides.fill(Dims::filled(shape.rank(), 0));
  for (size_t i = 0; const Layout& operand : operands) {
    strides.at(i++) = operand.broadcast_strides(shape);
  }

  const AxisOrder order = operands.begin()->order();
  for (int place = shape.rank() - 1; place >= 0; --place) {
    Axis next{.extent = shape[order[place]]};
    if (next.extent == 1) continue;
    for (int i = 0; i < kMaxOperands; ++i) next.strides[i] = strides[i][order[place]];

    Offsets after_inner{};
    if (rank_ > 0) advance(after_inner, axes_[rank_ - 1], axes_[rank_ - 1].extent);
    if (rank_ > 0 && after_inner == next.strides) {
      axes_[rank_ - 1].extent *= next.extent;
    } else {
      axes_[rank_++] = next;
    }
  }
}

StridedLoop::StridedLoop(std::span<const Axis> axes) : rank_(static_cast<int>(axes.size())) {
  std::copy(axes.begin(), axes.end(), axes_.begin());
}

int64_t StridedLoop::count(int first_axis) const {
  int64_t positions = 1;
  for (int a = first_axis; a < rank_; ++a) positions *= axes_[a].extent;
  return positions;
}

}  // namespace wrenlite::dnn
