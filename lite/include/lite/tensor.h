// Tensors of the C++ API. Every failure is thrown as a std::exception that names the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "common_enum_c.h"
#include "macro.h"

namespace wrenlite {
class SharedTensor;
}

namespace lite {

/// A shape and an element type. Rank 0 means no shape at all; a scalar has the shape {1}.
struct LITE_API Layout {
  static constexpr uint32_t MAXDIM = 7;

  size_t shapes[MAXDIM] = {};
  size_t ndim = 0;
  LiteDataType data_type = LITE_FLOAT;

  size_t get_elem_size() const;
  bool operator==(const Layout& other) const;
};

/// A layout and the memory that holds it. A copy of a Tensor is another name for the same tensor.
class LITE_API Tensor {
 public:
  Tensor();
  Tensor(LiteDeviceType device_type, bool is_pinned_host = false);
  Tensor(LiteDeviceType device_type, const Layout& layout, bool is_pinned_host = false);
  Tensor(int device_id, LiteDeviceType device_type, const Layout& layout = {},
         bool is_pinned_host = false);
  Tensor(int device_id, int stream_id, LiteDeviceType device_type, bool is_pinned_host = false);
  Tensor(LiteBackend backend, LiteDeviceType device_type = LITE_CPU, int device_id = 0,
         const Layout& layout = {}, bool is_pinned_host = false);

  LiteDeviceType get_device_type() const;
  int get_device_id() const;
  bool is_pinned_host() const;
  Layout get_layout() const;
  size_t get_tensor_total_size_in_byte() const;
  bool is_continue_memory() const;

  /// The first element. Memory of the tensor's own is allocated, and zeroed, on first use.
  void* get_memory_ptr() const;
  /// The element at `index`, whose missing trailing entries are 0.
  void* get_memory_ptr(const std::vector<size_t>& index) const;

  /// Makes the tensor contiguous. It keeps its memory if that is large enough.
  void set_layout(const Layout& layout);
  /// Borrows the caller's memory, at any alignment.
  void reset(void* memory, size_t bytes);
  void reset(void* memory, const Layout& layout);
  /// One extent may be -1, which stands for what is left.
  void reshape(const std::vector<int>& shape);

  /// A view of a range of each leading axis. Bounds are read as signed, and clamped, as in numpy.
  std::shared_ptr<Tensor> slice(const std::vector<size_t>& start, const std::vector<size_t>& end,
                                const std::vector<size_t>& step = {});
  void fill_zero();
  /// A contiguous tensor takes the source's shape; a strided one must already have it.
  void copy_from(const Tensor& source);
  void share_memory_with(const Tensor& source);
  /// Has nothing to do, since the getters are always up to date.
  void update_from_implement() {}

 private:
  friend class wrenlite::SharedTensor;

  std::shared_ptr<wrenlite::SharedTensor> shared_;
};

class LITE_API TensorUtils {
 public:
  /// Joins tensors along `axis` into a new one, by default on the device of the first.
  static std::shared_ptr<Tensor> concat(const std::vector<Tensor>& tensors, int axis,
                                        LiteDeviceType device_type = LITE_DEVICE_DEFAULT,
                                        int device_id = -1);
};

}  // namespace lite
