#include "dnn/core/layout.h"

#include <algorithm>
#include <cstdlib>

namespace wrenlite {

AxisOrder channels_last(int rank) {
  AxisOrder order = row_major(rank);
  order.erase(1);
  order.push_back(1);
  return order;
}

AxisSplit split_axes(const Shape& shape, int first, int last) {
  return {.outer = shape.slice(0, first).product(),
          .length = shape.slice(first, last).product(),
          .inner = shape.slice(last, shape.rank()).product()};
}

Layout Layout::dense(const TensorType& type, const AxisOrder& order) {
  Layout layout{type, type.shape};
  int64_t stride = 1;
  for (int i = order.rank() - 1; i >= 0; --i) {
    layout.strides[order[i]] = stride;
    stride *= std::max<int64_t>(type.shape[order[i]], 1);
  }
  return layout;
}

AxisOrder Layout::order() const {
  Dims places;
  Dims sorted;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] <= 1 || strides[axis] == 0) continue;
    places.push_back(axis);
    int place = sorted.rank();
    while (place > 0 && std::abs(strides[sorted[place - 1]]) < std::abs(strides[axis])) --place;
    sorted.insert(place, axis);
  }
  AxisOrder result = row_major(shape.rank());
  for (int i = 0; i < places.rank(); ++i) result[places[i]] = sorted[i];
  return result;
}

bool Layout::same_addresses(const Layout& other) const {
  if (shape != other.shape) return false;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != other.strides[axis]) return shape.contains(0);
  }
  return true;
}

std::optional<int64_t> Layout::row_pitch(const AxisOrder& order) const {
  const int64_t width = shape[order.back()];
  if (shape.contains(0)) return width;
  if (width > 1 && strides[order.back()] != 1) return std::nullopt;
  int64_t pitch = width;
  int64_t rows = 1;
  for (int i = order.rank() - 2; i >= 0; --i) {
    const int64_t axis = order[i];
    if (shape[axis] == 1) continue;
    if (rows == 1) pitch = strides[axis];
    if (pitch < width || strides[axis] != pitch * rows) return std::nullopt;
    rows *= shape[axis];
  }
  return pitch;
}

AxisSplit Layout::split_in_memory(int axis) const {
  const AxisOrder axes = order();
  const int place = static_cast<int>(std::find(axes.begin(), axes.end(), axis) - axes.begin());
  return split_axes(shape.permuted(axes), place, place + 1);
}

Strides Layout::broadcast_strides(const Shape& target) const {
  Strides result = Dims::filled(target.rank(), 0);
  const int added = target.rank() - shape.rank();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != 1) result[added + axis] = strides[axis];
  }
  return result;
}

}  // namespace wrenlite
