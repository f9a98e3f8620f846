#include "formats/mge/variable.h"

#include <cmath>

#include "formats/mge/bytes.h"
#include "ops/expr.h"
#include "ops/quantized/quantize.h"

namespace wrenlite::formats::mge {
namespace {

constexpr char kNotCompressed[] = "a tensor of {} is not compressed as has_compression says";

/// Compressed floats are 8- or 16-bit steps from a base.
template <class Step>
Tensor decompress(const TensorType& type, Bytes data) {
  const auto stride = take_scalar<float>(data);
  const auto base = take_scalar<float>(data);
  require(type.dtype == DType::f32 && data.size() == type.bytes() / sizeof(float) * sizeof(Step),
          kNotCompressed, type);
  Tensor tensor(type);
  for (float& value : tensor.elements<float>()) value = stride * take_scalar<Step>(data) + base;
  return tensor;
}

Var add_conversion(const Operator& op, Var x, const ElementType& type) {
  Builder& builder = x.builder();
  const Quantization quantization = type.quantization.value();
  const Var scale = builder.constant(Tensor::scalar(quantization.scale));
  const Var zero_point =
      cast(builder.constant(Tensor::scalar(quantization.zero_point)), type.dtype);
  return builder.add(op, {x, scale, zero_point});
}

ElementType without_scale(const ElementType& type) {
  if (is_float(type.dtype)) return type;
  return {type.dtype, Quantization{1, type.quantization.value_or(Quantization()).zero_point}};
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
      fail_unsupported("the element type {} ({}) is not supported", EnumNameTypeCode(code),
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

Tensor read_value(const StoredTensor& tensor, const ImportOptions& options) {
  const bool compressed = options.compressed_weights;
  const TensorType type{element_type(tensor.type).dtype,
                        tensor.shape.rank() > 0 ? tensor.shape : Shape{0}};
  Bytes data = tensor.data;
  if (compressed && !data.empty()) {
    const auto step_bytes = take_scalar<uint8_t>(data);

    if (step_bytes == 1) return decompress<uint8_t>(type, data);
    if (step_bytes == 2) return decompress<uint16_t>(type, data);
    require(step_bytes == 0 && data.size() == type.bytes(), kNotCompressed, type);
  }
  require(data.size() == type.bytes(), "a tensor of {} needs {} bytes, but has {}{}", type,
          type.bytes(), data.size(),
          compressed ? "" : "; if the weights were compressed, set has_compression");
  Tensor value(type);
  options.copy(data, value.data());
  if (type.dtype == DType::boolean) {
    for (uint8_t& byte : std::span(static_cast<uint8_t*>(value.data()), data.size())) {
      byte = byte != 0 ? 1 : 0;
    }
  }
  return value;
}

Var real_values(const Variable& x) {
  if (!x.type.quantization) return x.var;
  return add_conversion(ops::Dequantize{}, x.var, x.type);
}

Variable convert(Var real, const ElementType& type) {
  if (!type.quantization) return {cast(real, type.dtype), type};
  return {add_conversion(ops::Quantize{.ties = dnn::Ties::away_from_zero}, real, type), type};
}

Variable centred_for(Variable x, const ElementType& type) {
  if (x.type == ElementType{DType::u8} && type.quantization) x.type.quantization = {1, 128};
  return x;
}

Var unscaled_values(const Variable& x) { return real_values({x.var, without_scale(x.type)}); }

Variable from_unscaled(Var values, const ElementType& type) {
  return {convert(values, without_scale(type)).var, type};
}

}  // namespace wrenlite::formats::mge
