#include "formats/onnx/tensors.h"

#include <array>
#include <bit>

#include "formats/onnx/external_data.h"

namespace wrenlite::formats::onnx {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX stores little-endian elements");

Tensor load_embedded(const proto::Tensor& stored, const TensorType& type,
                     const ImportOptions& options) {
  const size_t width = element_bytes(type.dtype);
  const auto for_each_chunk = [&](FunctionRef<void(const void*, size_t)> visit) {
    stored.for_each_chunk([&](std::string_view chunk) { visit(chunk.data(), chunk.size()); },
                          [&](int64_t value) { visit(&value, width); });
  };
  // Counted first, so that a small file cannot claim much memory.
  int64_t bytes = 0;
  for_each_chunk([&](const void*, size_t size) { bytes += size; });
  require(bytes == type.bytes(), "it holds {} bytes, but {} needs {}", bytes, type, type.bytes());

  Tensor tensor(type);
  auto* next = static_cast<std::byte*>(tensor.data());
  for_each_chunk([&](const void* data, size_t size) {
    options.copy({static_cast<const std::byte*>(data), size}, next);
    next += size;
  });
  return tensor;
}

Tensor load_external(const proto::Tensor& stored, const TensorType& type,
                     const ImportOptions& options) {
  ExternalData own;
  Tensor tensor =
      (options.external_data != nullptr ? *options.external_data : own).load(stored, type, options);
  own.require_unchanged();
  return tensor;
}

}  // namespace

DType element_type(int64_t data_type) {
  switch (data_type) {
    case 1: return DType::f32;
    case 2: return DType::u8;
    case 3: return DType::i8;
    case 4: return DType::u16;
    case 5: return DType::i16;
    case 6: return DType::i32;
    case 7: return DType::i64;
    case 9: return DType::boolean;
    case 10: return DType::f16;
    case 11: return DType::f64;
    case 12: return DType::u32;
    case 13: return DType::u64;
    case 16: return DType::bf16;
    case proto::kStringType: fail_unsupported("the type string is not supported here");
    case 14:
    case 15: fail_unsupported("the type complex{} is not supported", data_type == 14 ? 64 : 128);
  }
  static constexpr std::array kNarrowTypes = {
      "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",
      "int4",         "float4e2m1",     "float8e8m0", "uint2",          "int2"};
  constexpr int64_t kFirstNarrowType = 17;
  require_supported(
      data_type >= kFirstNarrowType && data_type - kFirstNarrowType < kNarrowTypes.size(),
      "the type with number {} is not supported", data_type);
  fail_unsupported("the type {} is not supported", kNarrowTypes[data_type - kFirstNarrowType]);
}

Declaration declaration(std::string_view role, const proto::ValueInfo& info) {
  const auto name = [&] { return fmt::format("{} '{}'", role, info.name); };
  return with_context(name, [&] {
    if (role == "output" && info.container == proto::kSequenceOfMaps)
      return Declaration{DType::f32};
    require_supported(info.container.empty(), "only tensors are supported, not the type {}",
                      info.container);
    Declaration declared;
    if (info.element_type != 0)
      declared.dtype =
          info.element_type == proto::kStringType ? DType::i64 : element_type(info.element_type);
    if (info.shape) declared.shape = Shape(*info.shape);
    declared.axis_names.assign(info.axis_names.begin(), info.axis_names.end());
    return declared;
  });
}

Tensor load_tensor(const proto::Tensor& stored, const ImportOptions& options) {
  const auto name = [&] { return fmt::format("tensor '{}'", stored.name); };
  return with_context(name, [&] {
    const TensorType type{element_type(stored.data_type), Shape(stored.dims)};
    Tensor tensor = stored.is_external ? load_external(stored, type, options)
                                       : load_embedded(stored, type, options);
    if (type.dtype == DType::boolean) {
      for (uint8_t& byte : std::span(static_cast<uint8_t*>(tensor.data()), tensor.size())) {
        byte = byte != 0 ? 1 : 0;
      }
    }
    return tensor;
  });
}

}  // namespace wrenlite::formats::onnx
