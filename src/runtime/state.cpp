#include "runtime/state.h"

#include <cstring>
#include <utility>

#include "dnn/device/device_kernels.h"
#include "dnn/reference/kernels.h"

namespace wrenlite {
namespace {

constexpr int64_t kLeastSpareBytes = 4096;

/// Growing by half keeps all copies together in proportion to the final size.
int64_t with_spare_capacity(int64_t bytes) { return bytes + bytes / 2 + kLeastSpareBytes; }

[[gnu::cold]] void copy_on(dnn::Device& device, const Layout& from, const void* source,
                           const Layout& to, void* target) {
  device.use([&] {
    if (from.same_addresses(to)) return device.copy(target, source, to.bytes());
    require_supported(dnn::DeviceKernels::can_address(to), "the state {} is too large for a GPU",
                      to.shape);
    device.kernels(dnn::Precision::float32).copy({.x = from, .y = to}).run({&source, &target});
  });
}

}  // namespace

Buffer State::allocate(int64_t bytes) const {
  return Buffer(bytes, device_ != nullptr ? device_->memory() : nullptr);
}

void State::assign(const TensorView& value) {
  const int64_t bytes = value.type.bytes();
  if (memory_.data() == nullptr || memory_.size() < bytes) memory_ = allocate(bytes);
  if (device_ != nullptr) {
    device_->use([&] {
      if (value.data == nullptr) return device_->fill_zero(memory_.data(), bytes);
      device_->copy(memory_.data(), value.data, bytes);
    });
  } else if (value.data == nullptr) {
    std::memset(memory_.data(), 0, bytes);
  } else {
    std::memcpy(memory_.data(), value.data, bytes);
  }
  borrow({value.type, memory_.data()});
}

void State::assign(const State& other) {
  assign({other.type_, other.elements_});
  order_ = other.order_;
}

void State::borrow(const TensorView& value) {
  type_ = value.type;
  order_ = row_major(type_.shape.rank());
  elements_ = value.data;
}

TensorView State::view() const {
  const bool is_readable = device_ == nullptr && lies_in(row_major(type_.shape.rank()));
  return {type_, is_readable ? elements_ : nullptr};
}

void State::copy_to(void* elements) const {
  if (type_.shape.contains(0)) return;
  if (device_ != nullptr) {
    const Buffer fetched(type_.bytes());
    copy_on(*device_, layout(), elements_, layout(), fetched.data());
    dnn::copy_elements(layout(), fetched.data(), Layout::dense(type_), elements);
  } else if (const void* dense = view().data) {
    std::memcpy(elements, dense, type_.bytes());
  } else {
    dnn::copy_elements(layout(), elements_, Layout::dense(type_), elements);
  }
}

const void* State::arrange(const AxisOrder& order) {
  if (!lies_in(order)) move_to(allocate(type_.bytes()), order);
  order_ = order;
  return elements_;
}

void* State::arrange_for_update(const AxisOrder& order, int64_t bytes) {
  const bool has_room = memory_.data() != nullptr && memory_.size() >= bytes;
  if (has_room && elements_ != memory_.data()) {
    move_to(std::move(memory_), order);
  } else if (!has_room || !lies_in(order)) {
    move_to(allocate(bytes > type_.bytes() ? with_spare_capacity(bytes) : bytes), order);
  }
  order_ = order;
  return memory_.data();
}

void State::move_to(Buffer memory, const AxisOrder& order) {
  if (!type_.shape.contains(0)) {
    const Layout wanted = Layout::dense(type_, order);
    if (device_ != nullptr) {
      copy_on(*device_, layout(), elements_, wanted, memory.data());
    } else {
      dnn::copy_elements(layout(), elements_, wanted, memory.data());
    }
  }
  memory_ = std::move(memory);
  elements_ = memory_.data();
}

void* State::spare(int64_t bytes) {
  if (spare_.data() == nullptr || spare_.size() < bytes) {
    const bool grows = std::exchange(spare_, {}).data() != nullptr;
    spare_ = allocate(grows ? with_spare_capacity(bytes) : bytes);
  }
  return spare_.data();
}

void State::advance(const TensorType& type, bool in_place) {
  if (in_place) {
    type_ = type;
    return;
  }
  std::swap(memory_, spare_);
  borrow({type, memory_.data()});
}

}  // namespace wrenlite
