#include "formats/mge/variable.h"

#include <cmath>

#include "formats/mge/bytes.h"
#include "ops/expr.h"

namespace wrenlite::formats::mge {
namespace {

/// Compressed floats are 8- or 16-bit steps from a base.
template <class Step>
Tensor decompress(const TensorType& type, Bytes data) {
  const auto stride = take_scalar<float>(data);
  const auto base = take_scalar<float>(data);
  require(type.dtype == DType::f32 && data.size() == type.bytes() / sizeof(float) * sizeof(Step),
          "a tensor of {} is not compressed as has_compression says", type);
  Tensor tensor(type);
  for (float& value : tensor.elements<float>()) value = stride * take_scalar<Step>(data) + base;
  return tensor;
}

}  // namespace

DType plain_type(fb::TypeCode code) {
  using enum fb::TypeCode;
  switch (code) {
    case Float32: return DType::f32;
    case Float16: return DType::f16;
    case BFloat16: return DType::bf16;
    case Int8:
    case QuantizedS8: return DType::i8;
    case Int16:
    case QuantizedS16: return DType::i16;
    case Int32:
    case QuantizedS32: return DType::i32;
    case Byte:
    case Uint8:
    case Quantized8Asymm: return DType::u8;
    case Uint16: return DType::u16;
    case Bool: return DType::boolean;
    default:
      fail("the element type {} ({}) is not supported", EnumNameTypeCode(code),
           static_cast<int>(code));
  }
}

ElementType element_type(const fb::ElementType* stored) {
  require(stored != nullptr, "an element type is missing");
  ElementType type{plain_type(stored->code())};
  if (const fb::LinearScale* linear = stored->scale_as_LinearScale()) {
    require(is_integer(type.dtype) && std::isfinite(linear->scale()) && linear->scale() > 0,
            "{} cannot be quantised with the scale {}", type.dtype, linear->scale());
    type.quantization = {linear->scale(), type.dtype == DType::u8 ? linear->zero_point() : 0};
  }
  return type;
}

ElementType product_type(const ElementType& a, const ElementType& b) {
  if (is_float(a.dtype)) return a;
  if (!a.quantization || !b.quantization) return {DType::i32};
  return {DType::i32, Quantization{a.quantization->scale * b.quantization->scale}};
}

Tensor read_value(const StoredTensor& tensor, bool compressed) {
  const TensorType type{element_type(tensor.type).dtype,
                        tensor.shape.rank() > 0 ? tensor.shape : Shape{0}};
  Bytes data = tensor.data;
  if (compressed && !data.empty()) {
    const auto step_bytes = take_scalar<uint8_t>(data);
    require(step_bytes <= 2 && data.size() != type.bytes() - 1,
            "a tensor of {} is not compressed as has_compression says", type);
    if (step_bytes == 1) return decompress<uint8_t>(type, data);
    if (step_bytes == 2) return decompress<uint16_t>(type, data);
  }
  require(data.size() == type.bytes(), "a tensor of {} needs {} bytes, but has {}{}", type,
          type.bytes(), data.size(),
          compressed ? "" : "; if the weights were compressed, set has_compression");
  Tensor value = Tensor::copy_of({type, data.data()});
  if (type.dtype == DType::boolean) {
    for (uint8_t& byte : std::span(static_cast<uint8_t*>(value.data()), data.size())) {
      byte = byte != 0 ? 1 : 0;
    }
  }
  return value;
}

Var real_values(const Variable& x) {
  if (!x.type.quantization) return x.var;
  return unscaled_values(x) * x.type.quantization->scale;
}

Variable convert(Var real, const ElementType& type) {
  if (!type.quantization) return {cast(real, type.dtype), type};
  return from_unscaled(cast(real, DType::f32) / type.quantization->scale, type);
}

Var unscaled_values(const Variable& x) {
  if (is_float(x.type.dtype)) return x.var;
  const int zero_point = x.type.quantization.value_or(Quantization()).zero_point;
  const Var values = cast(x.var, DType::f32);
  return zero_point == 0 ? values : values - zero_point;
}

Variable from_unscaled(Var values, const ElementType& type) {
  if (is_float(type.dtype)) return {values, type};
  const int zero_point = type.quantization.value_or(Quantization()).zero_point;
  const Var rounded = unary(UnaryFunction::round_away, values);
  return {cast(zero_point == 0 ? rounded : rounded + zero_point, type.dtype), type};
}

}  // namespace wrenlite::formats::mge
