#include "lite/tensor.h"

#include <algorithm>
#include <limits>

#include "dnn/device/cuda_module.h"
#include "lite/src/layout.h"
#include "lite/src/shared_tensor.h"

namespace lite {

using wrenlite::from_lite;
using wrenlite::require;
using wrenlite::SharedTensor;
using wrenlite::StridedArray;

Tensor::Tensor() : Tensor(LITE_CPU) {}

Tensor::Tensor(LiteDeviceType device_type, bool is_pinned_host)
    : Tensor(device_type, Layout(), is_pinned_host) {}

Tensor::Tensor(LiteDeviceType device_type, const Layout& layout, bool is_pinned_host)
    : Tensor(0, device_type, layout, is_pinned_host) {}

Tensor::Tensor(int device_id, int /*stream_id*/, LiteDeviceType device_type, bool is_pinned_host)
    : Tensor(device_id, device_type, Layout(), is_pinned_host) {}

Tensor::Tensor(LiteBackend /*backend*/, LiteDeviceType device_type, int device_id,
               const Layout& layout, bool is_pinned_host)
    : Tensor(device_id, device_type, layout, is_pinned_host) {}

Tensor::Tensor(int device_id, LiteDeviceType device_type, const Layout& layout, bool is_pinned_host)
    : shared_(std::make_shared<SharedTensor>(device_type == LITE_CUDA ? LITE_CUDA : LITE_CPU,
                                             device_id, is_pinned_host)) {
  wrenlite::require_available(device_type);
  if (device_type == LITE_CUDA) {
    wrenlite::dnn::Device& gpu =
        wrenlite::dnn::cuda_device(wrenlite::gpu_index(device_id), std::nullopt);
    shared_->replace(is_pinned_host ? StridedArray({}, gpu.pinned_memory())
                                    : StridedArray({}, gpu.memory(), &gpu));
  }
  set_layout(layout);
}

LiteDeviceType Tensor::get_device_type() const { return shared_->device_type; }
int Tensor::get_device_id() const { return shared_->device_id; }
bool Tensor::is_pinned_host() const { return shared_->pinned; }

Layout Tensor::get_layout() const {
  return shared_->with_array([](StridedArray& array) { return wrenlite::to_lite(array.layout()); });
}

size_t Tensor::get_tensor_total_size_in_byte() const {
  return shared_->with_array([](StridedArray& array) { return array.bytes(); });
}

bool Tensor::is_continue_memory() const {
  return shared_->with_array([](StridedArray& array) { return array.layout().is_dense(); });
}

void* Tensor::get_memory_ptr() const {
  return shared_->with_array([](StridedArray& array) { return array.data(); });
}

void* Tensor::get_memory_ptr(const std::vector<size_t>& index) const {
  return shared_->with_array([&](StridedArray& array) { return array.element(index); });
}

void Tensor::set_layout(const Layout& layout) {
  shared_->with_array([&](StridedArray& array) { array.set_type(from_lite(layout)); });
}

void Tensor::reset(void* memory, size_t bytes) {
  const int64_t capacity = std::min<uint64_t>(bytes, std::numeric_limits<int64_t>::max());
  shared_->with_array([&](StridedArray& array) { array.borrow(memory, capacity, array.layout()); });
}

void Tensor::reset(void* memory, const Layout& layout) {
  const wrenlite::TensorType type = from_lite(layout);
  shared_->with_array([&](StridedArray& array) { array.borrow(memory, type.bytes(), type); });
}

void Tensor::reshape(const std::vector<int>& shape) {
  require(shape.size() <= Layout::MAXDIM, "a layout has at most {} axes, not {}", Layout::MAXDIM,
          shape.size());
  shared_->with_array([&](StridedArray& array) { array.reshape(shape); });
}

std::shared_ptr<Tensor> Tensor::slice(const std::vector<size_t>& start,
                                      const std::vector<size_t>& end,
                                      const std::vector<size_t>& step) {
  require(end.size() == start.size() && (step.empty() || step.size() == start.size()),
          "a slice has {} starts, {} ends and {} steps", start.size(), end.size(), step.size());
  StridedArray view = shared_->snapshot();
  for (size_t axis = 0; axis < start.size(); ++axis) {
    view.slice(axis, start[axis], end[axis], step.empty() ? 1 : step[axis]);
  }
  auto result =
      std::make_shared<Tensor>(get_device_id(), get_device_type(), Layout(), is_pinned_host());
  result->shared_->replace(view);
  return result;
}

void Tensor::fill_zero() {
  shared_->with_array([](StridedArray& array) {
    require(array.has_shape(), "the tensor has no layout yet");
    array.fill_zero();
  });
}

void Tensor::copy_from(const Tensor& source) {
  const StridedArray from = source.shared_->snapshot();
  shared_->with_array([&](StridedArray& array) {
    require(!array.has_shape() || array.layout().dtype == from.layout().dtype,
            "cannot copy {} into a tensor of {}", from.layout().dtype, array.layout().dtype);
    array.make_room_for(from.layout());
    array.assign(from);
  });
}

void Tensor::share_memory_with(const Tensor& source) {
  const StridedArray from = source.shared_->snapshot();
  shared_->with_array([&](StridedArray& array) { array.share(from); });
}

std::shared_ptr<Tensor> TensorUtils::concat(const std::vector<Tensor>& tensors, int axis,
                                            LiteDeviceType device_type, int device_id) {
  if (tensors.empty()) return std::make_shared<Tensor>();
  if (device_type == LITE_DEVICE_DEFAULT) device_type = tensors[0].get_device_type();
  auto result = std::make_shared<Tensor>(device_id == -1 ? tensors[0].get_device_id() : device_id,
                                         device_type, Layout(),
                                         device_type == LITE_CUDA && tensors[0].is_pinned_host());
  std::vector<StridedArray> arrays;
  arrays.reserve(tensors.size());
  for (const Tensor& tensor : tensors) arrays.push_back(SharedTensor::of(tensor).snapshot());
  SharedTensor::of(*result).with_array(
      [&](StridedArray& array) { wrenlite::concat(arrays, axis, array); });
  return result;
}

}  // namespace lite
