#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "dnn/core/dtype.h"

namespace wrenlite {

inline constexpr int kMaxRank = 8;

/// One integer per axis, held inline. Growing past kMaxRank is an Error.
class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<int64_t> values) : Dims(std::span(values.begin(), values.size())) {}
  explicit Dims(std::span<const int64_t> values);
  static Dims filled(int64_t rank, int64_t value);
  static Dims iota(int64_t rank);

  int rank() const { return rank_; }
  int64_t& operator[](int64_t axis) { return values_[axis]; }
  int64_t operator[](int64_t axis) const { return values_[axis]; }
  int64_t back() const { return values_[rank_ - 1]; }
  int64_t* begin() { return values_.data(); }
  int64_t* end() { return values_.data() + rank_; }
  const int64_t* begin() const { return values_.data(); }
  const int64_t* end() const { return values_.data() + rank_; }

  void push_back(int64_t value) { insert(rank_, value); }
  void insert(int axis, int64_t value);
  void erase(int axis);
  void append(const Dims& more);
  /// Axes [first, last).
  Dims slice(int first, int last) const { return Dims(std::span(begin() + first, begin() + last)); }
  /// Entry i of the result is entry order[i] of this.
  Dims permuted(const Dims& order) const;
  bool contains(int64_t value) const;

  /// The number of elements of a tensor with this shape; an Error if it overflows.
  int64_t product() const;
  /// Counts a negative axis from the end; an Error if there is no such axis.
  int resolve_axis(int64_t axis) const;

  friend bool operator==(const Dims& a, const Dims& b);

 private:
  std::array<int64_t, kMaxRank> values_{};
  int rank_ = 0;
};

using Shape = Dims;
using Strides = Dims;  ///< In elements. May be zero (broadcast) or negative (reversed).

std::string describe(const Dims& dims);

/// Counts a negative axis from `rank`; an Error if it is outside [-rank, rank).
int resolve_axis(int64_t axis, int rank);

/// The shape that both broadcast to by numpy's rule; an Error if there is none.
Shape broadcast(const Shape& a, const Shape& b);

struct TensorType {
  DType dtype = DType::f32;
  Shape shape;

  /// An Error for a negative extent, or a size that no address space holds. Once this has passed,
  /// any product of the extents and the element size is safe to compute.
  int64_t bytes() const;
  bool operator==(const TensorType&) const = default;
};

std::string describe(const TensorType& type);

}  // namespace wrenlite
