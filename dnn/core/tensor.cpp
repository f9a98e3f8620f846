#include "dnn/core/tensor.h"

#include <cstring>

#include "dnn/core/tensor_storage.h"

namespace wrenlite {
namespace {

template <class To>
std::vector<To> converted(const Tensor& tensor) {
  return visit_dtype(tensor.dtype(), [&]<class T>() {
    const std::span<T> elements = tensor.elements<T>();
    return std::vector<To>(elements.begin(), elements.end());
  });
}

void require_single(const Tensor& tensor) {
  require(tensor.size() == 1, "expected a single value, got a tensor of {}", tensor.type());
}

}  // namespace

Tensor::Tensor(const TensorType& type)
    : Tensor(type, std::make_shared<TensorStorage>(Buffer(type.bytes()))) {}

Tensor::Tensor(const TensorType& type, std::shared_ptr<TensorStorage> storage)
    : type_(type), storage_(std::move(storage)) {}

Tensor Tensor::copy_of(const TensorView& view) {
  Tensor tensor(view.type);
  if (tensor.size() > 0) std::memcpy(tensor.data(), view.data, view.type.bytes());
  return tensor;
}

Tensor Tensor::borrow(const TensorView& view, std::shared_ptr<const void> owner) {
  return {view.type, std::make_shared<TensorStorage>(SharedBytes::of(view, std::move(owner)),
                                                     TensorStorage::Source::borrowed)};
}

void* Tensor::data() const { return storage_->pin(); }

std::vector<int64_t> Tensor::to_ints() const {
  require(!is_float(dtype()), "expected integers, got {}", dtype());
  return converted<int64_t>(*this);
}

std::vector<double> Tensor::to_doubles() const { return converted<double>(*this); }

int64_t Tensor::to_int() const {
  require_single(*this);
  return to_ints().front();
}

double Tensor::to_double() const {
  require_single(*this);
  return to_doubles().front();
}

Tensor Tensor::reshaped(const Shape& shape) const {
  require(shape.product() == size(), "cannot reshape {} to {}", type_.shape, shape);
  Tensor result = *this;
  result.type_.shape = shape;
  return result;
}

void Tensor::reset(const TensorType& type) {
  if (storage_.use_count() == 1 && type.bytes() <= storage_->capacity()) {
    type_ = type;
  } else {
    *this = Tensor(type);
  }
}

std::shared_ptr<const Buffer> Tensor::derived(const std::string& key,
                                              FunctionRef<Buffer()> make) const {
  return storage_->derived(key, make);
}

}  // namespace wrenlite
