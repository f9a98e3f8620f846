#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "dnn/core/buffer.h"
#include "dnn/core/function_ref.h"
#include "dnn/core/shape.h"

namespace wrenlite {

class TensorStorage;

/// A borrowed, dense, row-major tensor.
struct TensorView {
  TensorType type;
  const void* data = nullptr;
};

/// A dense, row-major tensor in host memory. Copies share their elements.
class Tensor {
 public:
  /// No tensor at all: converts to false.
  Tensor() = default;
  /// Uninitialised elements.
  explicit Tensor(const TensorType& type);
  Tensor(const TensorType& type, std::shared_ptr<TensorStorage> storage);
  /// `view.data` need not be aligned.
  static Tensor copy_of(const TensorView& view);
  /// Read-only elements that stay where they are, aligned, for as long as `owner` lives.
  static Tensor borrow(const TensorView& view, std::shared_ptr<const void> owner);

  template <class T>
  static Tensor of(const Shape& shape, const std::vector<T>& values) {
    require(shape.product() == std::ssize(values), "{} values do not fill the shape {}",
            values.size(), shape);
    return copy_of({{dtype_of<T>, shape}, values.data()});
  }

  template <class T>
  static Tensor scalar(T value) {
    return copy_of({{dtype_of<T>, {}}, &value});
  }

  explicit operator bool() const { return storage_ != nullptr; }
  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t size() const { return type_.shape.product(); }
  /// Valid while the tensor lives, so asking for it keeps packed weights' originals in memory.
  void* data() const;
  /// Shared by this tensor's copies and reshapes, and by nothing else.
  const std::shared_ptr<TensorStorage>& storage() const { return storage_; }
  TensorView view() const { return {type_, data()}; }

  /// An Error unless T is the element type.
  template <class T>
  std::span<T> elements() const {
    require(dtype() == dtype_of<T>, "expected {}, got {}", dtype_of<T>, dtype());
    return {static_cast<T*>(data()), static_cast<size_t>(size())};
  }

  /// The elements of an integer or bool tensor; an Error for floats.
  std::vector<int64_t> to_ints() const;
  Dims to_dims() const;
  std::vector<double> to_doubles() const;
  /// The only element; an Error if there are more or none.
  int64_t to_int() const;
  double to_double() const;

  /// The same elements under another shape of the same size.
  Tensor reshaped(const Shape& shape) const;
  /// Takes a new type, keeping the memory if it is large enough and nobody shares it. The elements
  /// are then unspecified.
  void reset(const TensorType& type);

  /// Data computed from this constant. `make` runs once per `key`, and the result is shared by all
  /// plans and threads for as long as the constant lives. For weights, see TensorStorage::packed().
  std::shared_ptr<const Buffer> derived(const std::string& key, FunctionRef<Buffer()> make) const;

 private:
  TensorType type_;
  std::shared_ptr<TensorStorage> storage_;
};

}  // namespace wrenlite
