#pragma once

#include <memory>
#include <span>

#include "dnn/core/buffer.h"
#include "dnn/device/device.h"

namespace wrenlite {

/// What a tensor of the API holds at one moment: a strided layout over host or device memory.
/// Copies share the memory and keep it alive. Rank 0 means that there is no shape, and so no
/// element.
class StridedArray {
 public:
  StridedArray() = default;
  /// Without an allocator, memory comes from the system. With a device, which then does all copies,
  /// the allocator gives that device's memory.
  explicit StridedArray(const TensorType& type, std::shared_ptr<Allocator> allocator = nullptr,
                        dnn::Device* device = nullptr);

  /// Null for host memory.
  dnn::Device* device() const { return device_; }
  const Layout& layout() const { return layout_; }
  bool has_shape() const { return layout_.shape.rank() > 0; }
  int64_t bytes() const { return has_shape() ? layout_.bytes() : 0; }
  /// The first element. Memory is allocated on first use.
  std::byte* data();
  std::byte* element(std::span<const size_t> index);

  /// Takes a dense layout at the caller's request. Borrowed memory that is too small is let go.
  void set_type(const TensorType& type);
  /// Gets ready to be written with a result of this type, in the memory that the caller expects.
  void make_room_for(const TensorType& type);
  /// An Error if the caller's memory was let go and nothing has taken its place.
  void require_not_outgrown() const;
  void borrow(void* memory, int64_t capacity, const TensorType& type);
  /// Becomes a view of all of `source`.
  void share(StridedArray source);

  void reshape(std::span<const int> extents);
  /// Narrows one axis, by numpy's rules.
  void slice(int axis, int64_t start, int64_t end, int64_t step);

  void fill_zero();
  /// The two have the same type, and may overlap.
  void assign(StridedArray source);

 private:
  enum class Origin : uint8_t { own, slice, borrowed, outgrown };

  Layout layout_;
  std::shared_ptr<std::byte> memory_;
  /// The bytes from memory_ on that a dense layout may use.
  int64_t capacity_ = 0;
  Origin origin_ = Origin::own;
  std::shared_ptr<Allocator> allocator_;
  dnn::Device* device_ = nullptr;
};

/// Gives `result` the arrays, joined along `axis`.
void concat(std::span<const StridedArray> arrays, int axis, StridedArray& result);

}  // namespace wrenlite
