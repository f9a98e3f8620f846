#include "lite/load_and_run/check/difference.h"

#include <algorithm>
#include <cmath>

#include "lite/load_and_run/numbers.h"
#include "lite/src/layout.h"

namespace wrenlite::tool {
namespace {

Dims position_of(int64_t index, const Shape& shape) {
  Dims position = shape;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    position[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return position;
}

std::string describe_element(const TensorView& tensor, int64_t index) {
  const Number value = number_at(tensor, index);
  if (std::isnan(value)) return "NaN";
  return fmt::format("{:.{}g}", value, is_float(tensor.type.dtype) ? 7 : 20);
}

/// Where long double is only a double, as on Apple's processors, large ones can be equal as
/// Numbers.
bool integers_differ(const TensorView& a, const TensorView& b, int64_t index) {
  const DType dtype = a.type.dtype;
  if (dtype != b.type.dtype || (dtype != DType::i64 && dtype != DType::u64)) return false;
  return static_cast<const uint64_t*>(a.data)[index] != static_cast<const uint64_t*>(b.data)[index];
}

}  // namespace

Difference compare(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
  if (as_seen_by_caller(actual.type()).shape != as_seen_by_caller(expected.type()).shape) {
    return {0, fmt::format("its shape is {}, not {}", actual.shape(), expected.shape())};
  }
  const TensorView got = actual.view();
  const TensorView wanted = expected.view();
  const double relative = is_float(actual.dtype()) ? tolerance.relative : 0;
  const int64_t size = actual.size();
  Difference difference;
  int64_t count = 0;
  int64_t worst = 0;
  Number worst_excess = 0;
  for (int64_t i = 0; i < size; ++i) {
    const Number a = number_at(got, i);
    const Number b = number_at(wanted, i);
    const bool is_equal = a == b && !integers_differ(got, wanted, i);
    if (is_equal || (std::isnan(a) && std::isnan(b))) continue;
    Number excess = INFINITY;
    if (a != b && std::isfinite(a) && std::isfinite(b)) {
      difference.largest = std::max(difference.largest, static_cast<double>(std::abs(a - b)));
      excess = std::abs(a - b) - tolerance.absolute - relative * std::abs(b);
    }
    count += excess > 0 ? 1 : 0;
    if (excess > worst_excess) {
      worst = i;
      worst_excess = excess;
    }
  }
  if (count > 0) {
    difference.complaint =
        fmt::format("{} of {} elements differ; the worst, at {}, is {}, not {}", count, size,
                    position_of(worst, actual.shape()), describe_element(got, worst),
                    describe_element(wanted, worst));
  }
  return difference;
}

Range range_of(const Tensor& tensor) {
  Range range;
  visit_dtype(tensor.dtype(), [&]<class T>() {
    for (const T element : tensor.elements<T>()) {
      const auto value = static_cast<double>(static_cast<Arithmetic<T>>(element));
      range.nans += std::isnan(value) ? 1 : 0;
      if (!std::isfinite(value)) continue;
      if (range.finite++ == 0) range.lowest = range.highest = value;
      range.lowest = std::min(range.lowest, value);
      range.highest = std::max(range.highest, value);
    }
  });
  return range;
}

}  // namespace wrenlite::tool
