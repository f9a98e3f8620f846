#include "lite/src/strided_array.h"

#include <algorithm>
#include <cstring>

#include "dnn/core/strided_loop.h"
#include "lite/src/device_copies.h"

namespace wrenlite {
namespace {

/// Copies bytewise, since borrowed memory has any alignment.
void copy_strided(const Layout& to, std::byte* target, const Layout& from,
                  const std::byte* source) {
  const int64_t size = element_bytes(to.dtype);
  const dnn::StridedLoop loop({to, from});
  const dnn::StridedLoop::Axis& inner = loop.axis(0);
  const bool whole_runs = inner.strides[0] == 1 && inner.strides[1] == 1;
  const int first_axis = whole_runs ? 1 : 0;
  loop.for_each(first_axis, 0, loop.count(first_axis), [&](const auto& offsets) {
    std::memcpy(target + offsets[0] * size, source + offsets[1] * size,
                whole_runs ? inner.extent * size : size);
  });
}

/// Copies between two kinds of memory, which only dense arrays can cross.
void transfer(StridedArray target, const StridedArray& source) {
  const auto dense_like = [](const StridedArray& array) {
    if (array.layout().is_dense()) return array;
    dnn::Device* device = array.device();
    return StridedArray(array.layout(), device != nullptr ? device->memory() : nullptr, device);
  };
  StridedArray from = dense_like(source);
  StridedArray to = dense_like(target);
  if (!source.layout().is_dense()) from.assign(source);
  void* const destination = to.data();
  const void* const origin = from.data();
  dnn::Device& device = to.device() != nullptr ? *to.device() : *from.device();
  device.use([&] { device.copy(destination, origin, to.bytes()); });
  if (!target.layout().is_dense()) target.assign(to);
}

}  // namespace

StridedArray::StridedArray(const TensorType& type, std::shared_ptr<Allocator> allocator,
                           dnn::Device* device)
    : allocator_(std::move(allocator)), device_(device) {
  set_type(type);
}

std::byte* StridedArray::data() {
  require(has_shape(), "the tensor has no layout yet");
  if (!memory_) {
    const auto buffer = std::make_shared<Buffer>(bytes(), allocator_);
    if (device_ != nullptr) {
      zero_on_device(*device_, Layout::dense(layout_), buffer->data());
    } else {
      std::memset(buffer->data(), 0, bytes());
    }
    memory_ = {buffer, buffer->data()};
    capacity_ = bytes();
    origin_ = Origin::own;
  }
  return memory_.get();
}

std::byte* StridedArray::element(std::span<const size_t> index) {
  require(index.size() <= layout_.shape.rank(), "an index of {} entries is too long for {}",
          index.size(), layout_.shape);
  int64_t offset = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) {
    require(index[axis] < layout_.shape[axis], "index {} is outside axis {} of {}", index[axis],
            axis, layout_.shape);
    offset += static_cast<int64_t>(index[axis]) * layout_.strides[axis];
  }
  return data() + offset * element_bytes(layout_.dtype);
}

void StridedArray::set_type(const TensorType& type) {
  const int64_t needed = type.shape.rank() > 0 ? type.bytes() : 0;
  if (memory_ && needed > capacity_) {
    require(origin_ != Origin::slice, "a slice of {} bytes cannot grow to hold {}", capacity_,
            type);
    if (origin_ == Origin::borrowed) origin_ = Origin::outgrown;
    memory_.reset();
  }
  layout_ = Layout::dense(type);
}

void StridedArray::make_room_for(const TensorType& type) {
  if (type == layout_) return;
  require(!has_shape() || layout_.is_dense(), "a strided tensor of {} cannot receive {}",
          TensorType(layout_), type);
  require(origin_ != Origin::borrowed || type.bytes() <= capacity_,
          "the buffer given has {} bytes, but {} needs {}", capacity_, type, type.bytes());
  set_type(type);
}

void StridedArray::require_not_outgrown() const {
  require(origin_ != Origin::outgrown, "the buffer given has {} bytes, but {} needs {}", capacity_,
          TensorType(layout_), bytes());
}

void StridedArray::borrow(void* memory, int64_t capacity, const TensorType& type) {
  require(type.shape.rank() > 0, "the tensor has no layout yet");
  require(memory != nullptr || type.bytes() == 0, "the memory is null");
  require(capacity >= type.bytes(), "the buffer given has {} bytes, but {} needs {}", capacity,
          type, type.bytes());
  layout_ = Layout::dense(type);
  memory_ = {std::shared_ptr<void>(), static_cast<std::byte*>(memory)};
  capacity_ = capacity;
  origin_ = memory != nullptr ? Origin::borrowed : Origin::own;
}

void StridedArray::share(StridedArray source) {
  require(source.device_ == device_,
          "tensors can share memory only if both are on the host, or both on one GPU");
  source.allocator_ = allocator_;
  *this = std::move(source);
}

void StridedArray::reshape(std::span<const int> extents) {
  require(has_shape(), "the tensor has no layout yet");
  require(layout_.is_dense(), "a strided tensor cannot be reshaped; copy it first");
  Shape shape;
  for (int extent : extents) shape.push_back(extent);
  const Shape asked = shape;
  int64_t* open = std::find(shape.begin(), shape.end(), -1);
  if (open != shape.end()) *open = 1;
  require(std::all_of(shape.begin(), shape.end(), [](int64_t extent) { return extent > 0; }),
          "cannot reshape to {}: extents must be positive, but for one -1", asked);
  if (open != shape.end()) *open = layout_.shape.product() / shape.product();
  require(shape.rank() > 0 && shape.product() == layout_.shape.product(), "cannot reshape {} to {}",
          layout_.shape, asked);
  layout_ = Layout::dense({layout_.dtype, shape});
}

void StridedArray::slice(int axis, int64_t start, int64_t end, int64_t step) {
  require(axis < layout_.shape.rank(), "a tensor of shape {} has no axis {}", layout_.shape, axis);
  require(step != 0, "the step of a slice cannot be 0");
  const int64_t extent = layout_.shape[axis];
  step = std::clamp(step, -extent - 1, extent + 1);
  const int64_t lowest = step > 0 ? 0 : -1;
  const auto resolve = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + extent : bound, lowest, extent + lowest);
  };
  start = resolve(start);
  const int64_t distance = step > 0 ? resolve(end) - start : start - resolve(end);
  const int64_t count = distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0;

  std::byte* first = data();
  layout_.shape[axis] = count;
  if (bytes() > 0) first += start * layout_.strides[axis] * element_bytes(layout_.dtype);
  if (count > 1) layout_.strides[axis] *= step;
  memory_ = {memory_, first};
  // A dense layout over a strided slice would reach elements that are not the slice's.
  capacity_ = layout_.is_dense() ? bytes() : 0;
  origin_ = Origin::slice;
}

void StridedArray::fill_zero() {
  if (bytes() == 0) return;
  if (device_ != nullptr) return zero_on_device(*device_, layout_, data());
  constexpr std::byte kZero[8] = {};
  if (layout_.is_dense()) {
    std::memset(data(), 0, bytes());
  } else {
    copy_strided(layout_, data(), Layout::dense({layout_.dtype, {1}}), kZero);
  }
}

void StridedArray::assign(StridedArray source) {
  if (bytes() == 0) return;
  if (device_ != nullptr && source.device_ == device_) {
    return copy_on_device(*device_, layout_, data(), source.layout_, source.data());
  }
  if (device_ != nullptr || source.device_ != nullptr) {
    data();  // Before the array is copied, so that the copy shares it.
    return transfer(*this, source);
  }
  if (layout_.is_dense() && source.layout_.is_dense()) {
    std::memmove(data(), source.data(), bytes());
    return;
  }
  // By way of a copy, since two strided views of one tensor can overlap in any order.
  const Buffer copy(bytes());
  const Layout dense = Layout::dense(layout_);
  copy_strided(dense, copy.data(), source.layout_, source.data());
  copy_strided(layout_, data(), dense, copy.data());
}

void concat(std::span<const StridedArray> arrays, int axis, StridedArray& result) {
  const TensorType& first = arrays.front().layout();
  axis = first.shape.resolve_axis(axis);
  TensorType joined = first;
  joined.shape[axis] = 0;
  for (const StridedArray& array : arrays) {
    const TensorType& type = array.layout();
    TensorType expected = first;
    expected.shape[axis] = type.shape[axis];
    require(type == expected, "cannot join {} and {} along axis {}", first, type, axis);
    joined.shape[axis] += type.shape[axis];
    joined.bytes();
  }
  result.make_room_for(joined);
  result.data();
  int64_t start = 0;
  for (const StridedArray& array : arrays) {
    const int64_t end = start + array.layout().shape[axis];
    StridedArray part = result;
    part.slice(axis, start, end, 1);
    part.assign(array);
    start = end;
  }
}

}  // namespace wrenlite
