#pragma once

#include <optional>

#include "dnn/core/shape.h"

namespace wrenlite {

/// A tensor's axes from the outermost in memory to the innermost.
using AxisOrder = Dims;

inline AxisOrder row_major(int rank) { return Dims::iota(rank); }
/// For a tensor whose axes are batch, channels and then space.
AxisOrder channels_last(int rank);

/// A dense tensor seen as outer x length x inner, around the axes that a kernel works along.
struct AxisSplit {
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
};

/// Splits `shape` around the axes [first, last).
AxisSplit split_axes(const Shape& shape, int first, int last);

/// Where each element of a tensor lies. The stride of an axis of extent 1 means nothing.
struct Layout : TensorType {
  Strides strides;

  static Layout dense(const TensorType& type) { return dense(type, row_major(type.shape.rank())); }
  static Layout dense(const TensorType& type, const AxisOrder& order);

  /// The order that the strides imply. Axes that imply none keep their places.
  AxisOrder order() const;
  bool same_addresses(const Layout& other) const;
  bool is_dense() const { return same_addresses(dense(*this)); }
  bool is_dense(const AxisOrder& order) const { return same_addresses(dense(*this, order)); }

  /// The distance between rows, if the tensor is a matrix in this order: its innermost axis
  /// contiguous, and all others evenly spaced. For channels_last() it is the pixel stride.
  std::optional<int64_t> row_pitch(const AxisOrder& order) const;
  /// For a tensor that is dense in its order(): the split around one axis, as it lies in memory.
  AxisSplit split_in_memory(int axis) const;
  /// The strides that read this tensor as one of shape `target`.
  Strides broadcast_strides(const Shape& target) const;
};

}  // namespace wrenlite
