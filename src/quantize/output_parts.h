// One tensor can hold things of very different sizes, as a detector's holds boxes in pixels and
// class scores. An error that is measured over the whole would see only the largest.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dnn/core/layout.h"

namespace wrenlite::quantize {

/// Some indices along one axis of an output, and the size of the float results there.
struct Part {
  /// Without one, the part is the whole output.
  std::optional<int> axis;
  std::vector<int64_t> indices;
  double mean_square = 0;
  /// The variance, or a small share of the mean square if the values hardly vary.
  double spread_square = 0;

  /// Such as "0 to 3, 7 on axis 1". Empty for the whole output.
  std::string text() const;
  /// Calls `visit` with the position of each of its elements in a row-major tensor.
  template <class Visit>
  void for_each_element(const Shape& shape, const Visit& visit) const {
    if (!axis) {
      for (int64_t i = 0, size = shape.product(); i < size; ++i) visit(i);
      return;
    }
    const AxisSplit split = split_axes(shape, *axis, *axis + 1);
    for (int64_t outer = 0; outer < split.outer; ++outer) {
      for (const int64_t index : indices) {
        const int64_t first = (outer * split.length + index) * split.inner;
        for (int64_t i = 0; i < split.inner; ++i) visit(first + i);
      }
    }
  }
};

/// Of finite values.
struct Moments {
  double count = 0;
  double zeros = 0;
  double sum = 0;
  double squares = 0;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;

  void add(double value);
  void add(const Moments& other);
  double mean() const { return count > 0 ? sum / count : 0; }
  double mean_square() const { return count > 0 ? squares / count : 0; }
};

/// Is shown one output of the float model for each sample, and divides it into parts.
class PartFinder {
 public:
  void add(const Shape& shape, std::span<const double> values);
  /// At least one. Parts along different axes overlap.
  std::vector<Part> parts() const;

 private:
  Moments whole_;
  /// For each index of each axis. An axis whose extent varies has none.
  std::optional<std::vector<std::vector<Moments>>> axes_;
};

}  // namespace wrenlite::quantize
