#include "dnn/core/shape.h"

#include <algorithm>
#include <numeric>

#include "dnn/core/arithmetic.h"

namespace wrenlite {
namespace {

constexpr int64_t kMaxTensorBytes = int64_t{1} << 44;

void check_rank(int64_t rank) {
  require(rank >= 0 && rank <= kMaxRank, "rank {} is past the limit of {}", rank, kMaxRank);
}

}  // namespace

Dims::Dims(std::span<const int64_t> values) : rank_(static_cast<int>(values.size())) {
  check_rank(std::ssize(values));
  std::copy(values.begin(), values.end(), values_.begin());
}

Dims Dims::filled(int64_t rank, int64_t value) {
  check_rank(rank);
  Dims dims;
  dims.rank_ = static_cast<int>(rank);
  dims.values_.fill(value);
  return dims;
}

Dims Dims::iota(int64_t rank) {
  Dims dims = filled(rank, 0);
  std::iota(dims.values_.begin(), dims.values_.end(), 0);
  return dims;
}

void Dims::insert(int axis, int64_t value) {
  check_rank(rank_ + 1);
  for (int i = rank_++; i > axis; --i) values_[i] = values_[i - 1];
  values_[axis] = value;
}

void Dims::erase(int axis) {
  std::copy(begin() + axis + 1, end(), begin() + axis);
  --rank_;
}

void Dims::append(const Dims& more) {
  for (const int64_t value : Dims(more)) push_back(value);
}

Dims Dims::permuted(const Dims& order) const {
  Dims result = order;
  for (int64_t& entry : result) entry = values_[entry];
  return result;
}

bool Dims::contains(int64_t value) const { return std::count(begin(), end(), value) != 0; }

int64_t Dims::product() const { return std::accumulate(begin(), end(), int64_t{1}, checked_mul); }

int Dims::resolve_axis(int64_t axis) const { return wrenlite::resolve_axis(axis, rank_); }

bool operator==(const Dims& a, const Dims& b) {
  // A loop, since calling memcmp takes longer than comparing a few extents.
  bool are_equal = a.rank() == b.rank();
  for (int axis = 0; are_equal && axis < a.rank(); ++axis) are_equal = a[axis] == b[axis];
  return are_equal;
}

[[gnu::cold]] std::string describe(const Dims& dims) {
  std::string text;
  for (const int64_t value : dims) text += (text.empty() ? "" : ",") + std::to_string(value);
  return '{' + text + '}';
}

int resolve_axis(int64_t axis, int rank) {
  require(axis >= -rank && axis < rank, "axis {} is outside a tensor of rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape broadcast(const Shape& a, const Shape& b) {
  Shape result = a.rank() >= b.rank() ? a : b;
  const Shape& shorter = a.rank() >= b.rank() ? b : a;
  for (int i = 0; i < shorter.rank(); ++i) {
    int64_t& extent = result[result.rank() - shorter.rank() + i];
    require(extent == shorter[i] || extent == 1 || shorter[i] == 1,
            "shapes {} and {} do not broadcast", a, b);
    if (extent == 1) extent = shorter[i];
  }
  return result;
}

int64_t TensorType::bytes() const {
  int64_t span = element_bytes(dtype);
  for (const int64_t extent : shape) {
    require(extent >= 0, "shape {} has a negative extent", shape);
    const bool overflows = __builtin_mul_overflow(span, std::max<int64_t>(extent, 1), &span);
    require(!overflows && span <= kMaxTensorBytes, "a tensor of {} is too large", *this);
  }
  // So any extent, count or offset within a tensor also fits a size_t or a ptrdiff_t.
  if (kMaxTensorBytes > PTRDIFF_MAX && span > PTRDIFF_MAX) {
    fail_as(ErrorKind::out_of_memory, "a tensor of {} is past the 2 GB that a 32-bit system allows",
            *this);
  }
  return shape.contains(0) ? 0 : span;
}

std::string describe(const TensorType& type) {
  return fmt::format("{} {}", type.dtype, type.shape);
}

}  // namespace wrenlite
