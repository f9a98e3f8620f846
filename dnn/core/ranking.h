#pragma once

#include "dnn/core/layout.h"

/// Problems that rank the elements along the middle axis of a dense outer x length x inner tensor.
/// They take every type. Zeros of either sign are equal, and so are all NaNs.
namespace wrenlite::dnn {

/// The `count` first elements of each line in sorted order, where NaN is the largest value.
/// Frame: x -> values, int64 indices or null, both {outer, count, inner}.
struct TopKProblem {
  DType dtype = DType::f32;
  AxisSplit split;
  int64_t count = 1;
  bool largest = true;
  bool last_of_equals_first = false;
};

/// The index of each line's extreme element, where NaN beats every number.
/// Frame: x -> int64 indices {outer, inner}.
struct ArgExtremeProblem {
  DType dtype = DType::f32;
  AxisSplit split;
  bool largest = true;
  bool last_of_equals = false;
  bool last_of_nans = false;
};

/// Puts each value at its index, which may not be negative, and zeros elsewhere.
/// Frame: values, int64 indices, both {outer, count, inner} -> y, which `split` describes.
struct UnsortProblem {
  DType dtype = DType::f32;
  AxisSplit split;
  int64_t count = 1;
};

}  // namespace wrenlite::dnn
