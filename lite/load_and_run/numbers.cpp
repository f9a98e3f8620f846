#include "lite/load_and_run/numbers.h"

#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>

namespace wrenlite::tool {
namespace {

class ListParser {
 public:
  explicit ListParser(std::string_view text) : text_(text) {}

  Numbers parse() {
    const Shape shape = list(1);
    require(*skip_spaces() == '\0', "expected a comma at '{}'", next_);
    return {shape, std::move(values_)};
  }

 private:
  const char* skip_spaces() {
    while (*next_ == ' ') ++next_;
    return next_;
  }

  bool take(char wanted) {
    if (*skip_spaces() != wanted) return false;
    ++next_;
    return true;
  }

  Shape list(int depth) {
    require(depth <= kMaxRank, "the list nests more than {} deep", kMaxRank);
    Shape shape = item(depth);
    int64_t count = 1;
    for (; take(','); ++count) require(item(depth) == shape, "the rows differ in length");
    shape.insert(0, count);
    return shape;
  }

  Shape item(int depth) {
    if (take('[')) {
      const Shape shape = list(depth + 1);
      require(take(']'), "expected ']' at '{}'", next_);
      return shape;
    }
    char* end = nullptr;
    values_.push_back(std::strtold(next_, &end));
    require(end != next_, "expected a number at '{}'", next_);
    next_ = end;
    return {};
  }

  std::string text_;
  const char* next_ = text_.c_str();
  std::vector<Number> values_;
};

template <class T>
std::optional<T> narrowed(Number value) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if constexpr (constexpr int kBits = std::numeric_limits<Number>::digits;
                  Limits::digits > kBits) {
      require_supported(!(std::abs(value) >= std::ldexp(1.0, kBits)),
                        "on this processor, integers of 2^{} or more must come from an .npy file "
                        "of their own type",
                        kBits);
    }
    if (value == std::trunc(value) && value >= Limits::min() &&
        value <= static_cast<Number>(Limits::max())) {
      return static_cast<T>(value);
    }
  } else {
    const T rounded(static_cast<Arithmetic<T>>(value));
    if (std::isinf(static_cast<Arithmetic<T>>(rounded)) == std::isinf(value)) return rounded;
  }
  return std::nullopt;
}

Tensor fitted(const TensorType& type, FunctionRef<Number(int64_t)> number) {
  Tensor tensor(type);
  visit_dtype(type.dtype, [&]<class T>() {
    for (int64_t index = 0; T & element : tensor.elements<T>()) {
      const Number value = number(index++);
      const std::optional<T> narrow = narrowed<T>(value);
      if (!narrow) fail("{} cannot hold the value {}", type.dtype, static_cast<double>(value));
      element = *narrow;
    }
  });
  return tensor;
}

}  // namespace

Numbers parse_numbers(std::string_view text) { return ListParser(text).parse(); }

Shape parse_shape(std::string_view text) {
  return Shape(tensor_of(DType::i64, parse_numbers(text)).to_ints());
}

Tensor tensor_of(DType dtype, const Numbers& numbers) {
  const TensorType type{dtype, numbers.shape};
  require(type.bytes() == std::ssize(numbers.values) * element_bytes(dtype),
          "there are {} values for the shape {}", numbers.values.size(), numbers.shape);
  return fitted(type, [&](int64_t index) { return numbers.values[index]; });
}

Tensor converted(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  const TensorView view = tensor.view();
  return fitted({dtype, tensor.shape()}, [&](int64_t index) { return number_at(view, index); });
}

Number number_at(const TensorView& tensor, int64_t index) {
  return visit_dtype(tensor.type.dtype, [&]<class T>() -> Number {
    return static_cast<Arithmetic<T>>(static_cast<const T*>(tensor.data)[index]);
  });
}

}  // namespace wrenlite::tool
