#include "runtime/state.h"

#include <cstring>
#include <utility>

#include "dnn/reference/kernels.h"

namespace wrenlite {
namespace {

constexpr int64_t kLeastSpareBytes = 4096;

/// Growing by half keeps all copies together in proportion to the final size.
int64_t with_spare_capacity(int64_t bytes) { return bytes + bytes / 2 + kLeastSpareBytes; }

}  // namespace

void State::assign(const TensorView& value) {
  const int64_t bytes = value.type.bytes();
  if (memory_.data() == nullptr || memory_.size() < bytes) memory_ = Buffer(bytes);
  if (value.data == nullptr) {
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
  return {type_, lies_in(row_major(type_.shape.rank())) ? elements_ : nullptr};
}

void State::copy_to(void* elements) const {
  if (type_.shape.contains(0)) return;
  if (const void* dense = view().data) {
    std::memcpy(elements, dense, type_.bytes());
  } else {
    dnn::copy_elements(layout(), elements_, Layout::dense(type_), elements);
  }
}

const void* State::arrange(const AxisOrder& order) {
  if (!lies_in(order)) move_to(Buffer(type_.bytes()), order);
  order_ = order;
  return elements_;
}

void* State::arrange_for_update(const AxisOrder& order, int64_t bytes) {
  const bool has_room = memory_.data() != nullptr && memory_.size() >= bytes;
  if (has_room && elements_ != memory_.data()) {
    move_to(std::move(memory_), order);
  } else if (!has_room || !lies_in(order)) {
    move_to(Buffer(bytes > type_.bytes() ? with_spare_capacity(bytes) : bytes), order);
  }
  order_ = order;
  return memory_.data();
}

void State::move_to(Buffer memory, const AxisOrder& order) {
  if (!type_.shape.contains(0))
    dnn::copy_elements(layout(), elements_, Layout::dense(type_, order), memory.data());
  memory_ = std::move(memory);
  elements_ = memory_.data();
}

void* State::spare(int64_t bytes) {
  if (spare_.data() == nullptr || spare_.size() < bytes) {
    const bool grows = std::exchange(spare_, {}).data() != nullptr;
    spare_ = Buffer(grows ? with_spare_capacity(bytes) : bytes);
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
