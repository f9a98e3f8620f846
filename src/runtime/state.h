#pragma once

#include <utility>

#include "dnn/device/device.h"

namespace wrenlite {

/// A value that one run gives and the next one takes, such as a KV cache or a loop's state. Where
/// the plan can update it in place, it has spare capacity and a run only appends. Otherwise runs
/// take turns with two buffers.
class State {
 public:
  /// With a device, it lies in that one's memory, and cannot borrow.
  explicit State(dnn::Device* device = nullptr) : device_(device) {}

  dnn::Device* device() const { return device_; }

  /// Copies the elements or, if there are none, fills it with zeros.
  void assign(const TensorView& value);
  /// Copies the elements as they lie.
  void assign(const State& other);
  /// The elements stay where they are, until a run changes them.
  void borrow(const TensorView& value);

  const TensorType& type() const { return type_; }
  /// Without the elements, unless they are on the host and in row-major order.
  TensorView view() const;
  /// To the host, in row-major order.
  void copy_to(void* elements) const;
  int64_t held_bytes() const { return memory_.size() + spare_.size(); }

  // For a run.
  /// The elements, with their axes in this order.
  const void* arrange(const AxisOrder& order);
  /// The same, in memory that a run may write `bytes` of.
  void* arrange_for_update(const AxisOrder& order, int64_t bytes);
  /// Memory for a next value that is not written in place.
  void* spare(int64_t bytes);
  /// The input's and the output's memory for a plan that has just run, and kept the type.
  std::pair<const void*, void*> memory_for_repeat(bool in_place) {
    return {elements_, in_place ? memory_.data() : spare(type_.bytes())};
  }
  /// After a run has written the next value, in place or to spare().
  void advance(const TensorType& type, bool in_place);

 private:
  Layout layout() const { return Layout::dense(type_, order_); }
  bool lies_in(const AxisOrder& order) const { return order == order_ || layout().is_dense(order); }
  Buffer allocate(int64_t bytes) const;
  void move_to(Buffer memory, const AxisOrder& order);

  dnn::Device* device_;
  TensorType type_;
  AxisOrder order_;
  const void* elements_ = nullptr;
  Buffer memory_;
  Buffer spare_;
};

}  // namespace wrenlite
