#include "formats/onnx/tensors.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fstream>

namespace wrenlite::formats::onnx {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "ONNX stores little-endian elements");

// How much of a mapped file is in memory beside the copy that is being made of it.
constexpr size_t kCopiedAtOnce = size_t{2} << 20;

Tensor load_embedded(const proto::Tensor& stored, const TensorType& type,
                     const MappedFile* mapping) {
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
    for (Bytes rest(static_cast<const std::byte*>(data), size); !rest.empty();) {
      const Bytes piece = rest.first(std::min(rest.size(), kCopiedAtOnce));
      next = std::copy(piece.begin(), piece.end(), next);
      if (mapping != nullptr) mapping->drop_pages(piece);
      rest = rest.subspan(piece.size());
    }
  });
  return tensor;
}

bool is_inside(const fs::path& file, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first ==
         folder.end();
}

/// After links are followed, the file must lie in the model's folder, or in that of the file which
/// the model itself links to. The latter is how a Hugging Face cache stores them.
fs::path locate(std::string_view location, const fs::path& model) {
  const fs::path relative(location);
  require(relative.is_relative() && std::count(relative.begin(), relative.end(), "..") == 0,
          "the external data '{}' is outside the model's folder", location);
  try {
    const fs::path folder = fs::canonical(fs::absolute(model).parent_path());
    fs::path file = fs::canonical(folder / relative);
    require(is_inside(file, folder) || is_inside(file, fs::canonical(model).parent_path()),
            "the external data '{}' links to a file outside the model's folder", location);
    require(fs::is_regular_file(file), "the external data '{}' is not a file", location);
    return file;
  } catch (const fs::filesystem_error& error) {
    fail("cannot open the external data '{}': {}", location, error.code().message());
  }
}

Tensor load_external(const proto::Tensor& stored, const TensorType& type,
                     const ImportOptions& options) {
  const auto entry = [&](std::string_view key) {
    const auto found = stored.external_data.find(key);
    return found == stored.external_data.end() ? std::string_view() : found->second;
  };
  const auto number = [&](std::string_view key, int64_t value) {
    const std::string_view text = entry(key);
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, value);
    require(text.empty() || (parsed.ec == std::errc() && parsed.ptr == end && value >= 0),
            "the {} of its external data is '{}'", key, text);
    return value;
  };
  const std::string_view location = entry("location");
  require(options.path.has_value(),
          "its elements are in the file '{}', so the model must be loaded from a path", location);
  const int64_t offset = number("offset", 0);
  const int64_t length = number("length", type.bytes());
  require(length == type.bytes(), "it holds {} bytes, but {} needs {}", length, type, type.bytes());

  std::ifstream file(locate(location, options.path.value()), std::ios::binary | std::ios::ate);
  require(file.good(), "cannot open the external data '{}'", location);
  require(offset <= static_cast<int64_t>(file.tellg()) - length,
          "the external data '{}' is truncated", location);
  Tensor tensor(type);
  file.seekg(offset).read(static_cast<char*>(tensor.data()), length);
  require(file.good(), "cannot read the external data '{}'", location);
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
    case 8: fail("the type string is not supported");
    case 14:
    case 15: fail("the type complex{} is not supported", data_type == 14 ? 64 : 128);
  }
  static constexpr std::array kNarrowTypes = {
      "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",
      "int4",         "float4e2m1",     "float8e8m0", "uint2",          "int2"};
  constexpr int64_t kFirstNarrowType = 17;
  require(data_type >= kFirstNarrowType && data_type - kFirstNarrowType < kNarrowTypes.size(),
          "the type with number {} is not supported", data_type);
  fail("the type {} is not supported", kNarrowTypes[data_type - kFirstNarrowType]);
}

Declaration declaration(std::string_view role, const proto::ValueInfo& info) {
  const auto name = [&] { return fmt::format("{} '{}'", role, info.name); };
  return with_context(name, [&] {
    require(info.container.empty(), "only tensors are supported, not the type {}", info.container);
    Declaration declared;
    if (info.element_type != 0) declared.dtype = element_type(info.element_type);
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
                                       : load_embedded(stored, type, options.mapping);
    if (type.dtype == DType::boolean) {
      for (uint8_t& byte : std::span(static_cast<uint8_t*>(tensor.data()), tensor.size())) {
        byte = byte != 0 ? 1 : 0;
      }
    }
    return tensor;
  });
}

}  // namespace wrenlite::formats::onnx
