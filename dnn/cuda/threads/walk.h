#pragma once

#include <array>
#include <bit>

#include "dnn/core/host_device.h"
#include "dnn/core/strided_loop.h"

/// From a thread's number to the elements that it works on. All numbers are below 2^31.
namespace wrenlite::dnn::cuda {

/// Divides by a multiplication and a shift, since a GPU has no instruction for it. The method is
/// Granlund and Montgomery's.
class Divisor {
 public:
  Divisor() = default;
  constexpr explicit Divisor(int64_t value)
      : value_(value),
        shift_(std::bit_width(value_ - 1)),
        factor_((((uint64_t{1} << shift_) - value_) << 32) / value_ + 1) {}

  constexpr uint32_t value() const { return value_; }

  /// Leaves the quotient in `number`, and returns the remainder.
  constexpr uint32_t take_from(uint32_t& number) const {
    const uint32_t whole = number;
    number = (static_cast<uint32_t>(uint64_t{whole} * factor_ >> 32) + whole) >> shift_;
    return whole - number * value_;
  }

 private:
  uint32_t value_ = 1;
  uint32_t shift_ = 0;
  uint32_t factor_ = 1;
};

/// A StridedLoop whose positions can be visited in any order.
class Walk {
 public:
  using Offsets = std::array<int32_t, StridedLoop::kMaxOperands>;

  Walk() = default;
  /// The other operands broadcast to the shape of the first, which is not empty.
  Walk(std::initializer_list<Layout> operands) {
    const StridedLoop loop(operands);
    count_ = loop.count(0);
    rank_ = loop.rank();
    for (int a = 0; a < rank_; ++a) {
      axes_[a].extent = Divisor(loop.axis(a).extent);
      for (size_t i = 0; i < Offsets().size(); ++i) axes_[a].strides[i] = loop.axis(a).strides[i];
    }
  }

  uint32_t count() const { return count_; }

  constexpr Offsets at(uint32_t position) const {
    Offsets offsets{};
    for (int a = 0; a < rank_; ++a) {
      const int32_t index = a + 1 < rank_ ? axes_[a].extent.take_from(position) : position;
      for (size_t i = 0; i < offsets.size(); ++i) offsets[i] += index * axes_[a].strides[i];
    }
    return offsets;
  }

 private:
  struct Axis {
    Divisor extent;
    Offsets strides{};
  };

  uint32_t count_ = 1;
  int rank_ = 0;
  std::array<Axis, kMaxRank> axes_;
};

/// The lines along the middle axis of a dense outer x length x inner tensor, each cut into parts.
/// Parts are numbered as the elements of outer x parts x inner.
class Lines {
 public:
  struct Part {
    uint32_t outer;
    uint32_t number;
    uint32_t inner;
    /// The part's range along its line.
    uint32_t begin;
    uint32_t size;
  };

  /// No extent is 0.
  explicit Lines(const AxisSplit& split) : Lines(split, split.length) {}
  Lines(const AxisSplit& split, int64_t part_length)
      : outer_(split.outer),
        length_(split.length),
        part_length_(part_length),
        parts_((split.length - 1) / part_length + 1),
        inner_(split.inner) {}

  uint32_t count() const { return outer_ * parts_.value() * inner_.value(); }
  constexpr uint32_t length() const { return length_; }
  constexpr uint32_t parts() const { return parts_.value(); }
  constexpr uint32_t step() const { return inner_.value(); }

  constexpr Part operator[](uint32_t index) const {
    const uint32_t inner = inner_.take_from(index);
    const uint32_t number = parts_.take_from(index);
    const uint32_t begin = number * part_length_;
    return {index, number, inner, begin,
            length_ - begin < part_length_ ? length_ - begin : part_length_};
  }

  /// The offset of element `i` of the part's line, in a tensor whose lines have this length.
  constexpr uint32_t offset(const Part& part, uint32_t i, uint32_t length) const {
    return (part.outer * length + i) * step() + part.inner;
  }
  constexpr uint32_t offset(const Part& part, uint32_t i) const { return offset(part, i, length_); }

 private:
  uint32_t outer_;
  uint32_t length_;
  uint32_t part_length_;
  Divisor parts_;
  Divisor inner_;
};

}  // namespace wrenlite::dnn::cuda
