#pragma once

#include <string>

#include "dnn/core/tensor.h"

namespace wrenlite::tool {

/// An element may be off by `absolute` plus `relative` times its expected magnitude.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

struct Difference {
  /// The largest of any element that is finite on both sides.
  double largest = 0;
  /// Empty if all is within the tolerance. Else it tells how many elements are not, and the worst.
  std::string complaint;

  bool matches() const { return complaint.empty(); }
};

/// A NaN matches only a NaN, and an infinity only itself. The element types may differ. Integers
/// get only the absolute tolerance, since a large index is no less exact than a small one.
Difference compare(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance);

/// The extremes of the finite elements, and how many of the others are NaN.
struct Range {
  double lowest = 0;
  double highest = 0;
  int64_t finite = 0;
  int64_t nans = 0;
};

Range range_of(const Tensor& tensor);

}  // namespace wrenlite::tool
