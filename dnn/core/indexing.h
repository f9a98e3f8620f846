#pragma once

#include "dnn/core/layout.h"
#include "dnn/core/tensor.h"

namespace wrenlite {

/// Counts a negative index from the end; an Error if it is outside the axis.
inline int64_t checked_index(int64_t index, int64_t extent) {
  require(index >= -extent && index < extent, "index {} is outside an axis of extent {}", index,
          extent);
  return index < 0 ? index + extent : index;
}

}  // namespace wrenlite

namespace wrenlite::dnn {

/// Elements of a dense tensor x, picked by tuples of int64 indices, which count from the end if
/// negative. Every kind of gather and scatter is one of these. The element at position p is
///
///   x[p . x_strides + tuple . indexed_strides], where tuple = &indices[p . tuple_strides]
///
/// Frame of a gather: x, indices -> the picked elements.
struct Picks {
  /// The picked elements, as a dense tensor.
  TensorType type;
  /// For each axis of `type`, the step in x and the step to the next tuple.
  Strides x_strides;
  Strides tuple_strides;
  /// For each entry of a tuple, the axis of x that it runs along.
  Shape indexed_extents;
  Strides indexed_strides;
  /// Set if the indices are the same in every call, so that they can be resolved ahead.
  Tensor constant_indices;

  /// ONNX's Gather: `count` slices of the middle axis.
  static Picks slices(DType dtype, const AxisSplit& x, int64_t count);
  /// ONNX's GatherElements: each index replaces its own coordinate on `axis`.
  static Picks elements(const TensorType& x, const Shape& indices, int axis);
  /// ONNX's GatherND: the indices' last axis holds coordinates on the axes after the batch.
  static Picks tuples(const TensorType& x, const Shape& indices, int batch_axes);
};

/// How an update meets the element it lands on. Updates apply in row-major order.
enum class Combine : uint8_t { replace, add, mul, max, min };

/// Frame: x, indices, updates of the picks' type -> y, which may be x. Unless they replace, the
/// elements are float32, float64 or integers of 64 bits.
struct ScatterProblem {
  Picks picks;
  int64_t x_elements = 0;
  Combine combine = Combine::replace;
};

/// y = condition ? a : b.
/// Frame: a bool condition, a, b -> y, which may be the same memory as a or b. All broadcast to y.
struct SelectProblem {
  Layout condition;
  Layout a;
  Layout b;
  Layout y;
};

/// Frame: a bool mask -> the coordinates of its set elements, a dynamic int64 {rank, count}.
struct NonZeroProblem {
  Shape mask;
  /// Sizes the output and returns its memory. A device's module has its own copy of Tensor's code,
  /// so it calls the library's through this pointer, which charges the network's Budget.
  void* (*allocate)(Tensor& output, const TensorType& type) = [](Tensor& output,
                                                                 const TensorType& type) {
    output.reset(type);
    return output.data();
  };
};

}  // namespace wrenlite::dnn
