#include "dnn/core/tensor.h"

#include <algorithm>
#include <cstring>

#include "dnn/core/memory_pool.h"
#include "dnn/core/tensor_storage.h"

namespace wrenlite {
namespace {

template <class To>
void convert(const Tensor& tensor, To* to) {
  visit_dtype(tensor.dtype(), [&]<class T>() {
    std::copy_n(static_cast<const T*>(tensor.data()), tensor.size(), to);
  });
}

void convert_to_ints(const Tensor& tensor, int64_t* to) {
  require(!is_float(tensor.dtype()), "expected integers, got {}", tensor.dtype());
  convert(tensor, to);
}

void require_single(const Tensor& tensor) {
  require(tensor.size() == 1, "expected a single value, got a tensor of {}", tensor.type());
}

}  // namespace

Tensor::Tensor(const TensorType& type)
    : Tensor(type,
             std::allocate_shared<TensorStorage>(PoolAllocator<char>(), Buffer(type.bytes()))) {}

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
  std::vector<int64_t> values(size());
  convert_to_ints(*this, values.data());
  return values;
}

Dims Tensor::to_dims() const {
  Dims values = Dims::filled(size(), 0);
  convert_to_ints(*this, values.begin());
  return values;
}

std::vector<double> Tensor::to_doubles() const {
  std::vector<double> values(size());
  convert(*this, values.data());
  return values;
}

int64_t Tensor::to_int() const {
  require_single(*this);
  return to_dims()[0];
}

double Tensor::to_double() const {
  require_single(*this);
  double value = 0;
  convert(*this, &value);
  return value;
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
