#include "lite/load_and_run/npy.h"

#include <algorithm>
#include <cstring>

#include "dnn/reference/kernels.h"
#include "lite/load_and_run/numbers.h"
#include "lite/src/files.h"

namespace wrenlite::tool {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

constexpr std::pair<std::string_view, DType> kTypes[] = {
    {"f2", DType::f16}, {"f4", DType::f32}, {"f8", DType::f64}, {"i1", DType::i8},
    {"i2", DType::i16}, {"i4", DType::i32}, {"i8", DType::i64}, {"u1", DType::u8},
    {"u2", DType::u16}, {"u4", DType::u32}, {"u8", DType::u64}, {"b1", DType::boolean}};

/// Removes `count` bytes from the front of `rest`.
std::string_view take(std::string_view& rest, size_t count) {
  require(count <= rest.size(), "the file is cut short");
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

/// The text between `open` and `close` that follows a key of the header, a Python dictionary.
std::string_view field(std::string_view header, std::string_view key, char open, char close) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start = header.find(open, colon);
  require(start != std::string_view::npos, "the header has no '{}'", key);
  header.remove_prefix(start + 1);
  return header.substr(0, header.find(close));
}

DType parse_type(std::string_view descriptor) {
  for (const auto& [code, dtype] : kTypes) {
    if (descriptor.size() == 3 && descriptor.ends_with(code)) return dtype;
  }
  fail("elements of type '{}' are not supported", descriptor);
}

Shape parse_tuple(std::string_view extents) {
  if (extents.ends_with(',')) extents.remove_suffix(1);
  return extents.empty() ? Shape() : parse_shape(extents);
}

}  // namespace

bool is_npy(std::string_view file) { return file.starts_with(kMagic); }

Tensor read_npy(std::string_view file) {
  take(file, kMagic.size());
  const std::string_view length_bytes = take(file, take(file, 2)[0] == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  const std::string_view header = take(file, length);

  const std::string_view descriptor = field(header, "descr", '\'', '\'');
  const TensorType type{parse_type(descriptor), parse_tuple(field(header, "shape", '(', ')'))};
  Tensor stored = Tensor::copy_of({type, take(file, type.bytes()).data()});
  if (type.dtype == DType::boolean) {
    for (uint8_t& byte : std::span(static_cast<uint8_t*>(stored.data()), stored.size()))
      byte = byte != 0 ? 1 : 0;
  }
  if (descriptor.starts_with('>')) {
    auto* bytes = static_cast<std::byte*>(stored.data());
    const int64_t size = element_bytes(type.dtype);
    for (int64_t i = 0; i < stored.size(); ++i)
      std::reverse(bytes + i * size, bytes + (i + 1) * size);
  }
  const bool is_fortran = field(header, "fortran_order", ':', ',').find("True") != header.npos;
  if (!is_fortran || stored.size() == 0) return stored;

  AxisOrder reversed = row_major(type.shape.rank());
  std::reverse(reversed.begin(), reversed.end());
  Tensor result(type);
  dnn::copy_elements(Layout::dense(type, reversed), stored.data(), Layout::dense(type),
                     result.data());
  return result;
}

void write_npy(const std::string& path, const Tensor& tensor) {
  const auto find_type = [](DType dtype) {
    return std::find_if(std::begin(kTypes), std::end(kTypes),
                        [&](const auto& type) { return type.second == dtype; });
  };
  const Tensor stored =
      find_type(tensor.dtype()) == std::end(kTypes) ? converted(tensor, DType::f32) : tensor;
  std::string extents;
  for (const int64_t extent : stored.shape()) extents += fmt::format("{},", extent);
  const std::string fields =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({})}}",
                  find_type(stored.dtype())->first, extents);
  // Version 1.0, and then the length of the fields. They fit in 246 bytes at any rank, and so the
  // elements start at a multiple of 64.
  constexpr char kVersionAndLength[] = {1, 0, static_cast<char>(246), 0};
  const std::string header =
      fmt::format("{}{}{:245}\n", kMagic,
                  std::string_view(kVersionAndLength, sizeof kVersionAndLength), fields);
  const Bytes parts[] = {
      as_bytes(header),
      {static_cast<const std::byte*>(stored.data()), static_cast<size_t>(stored.type().bytes())}};
  formats::replace_file(path, parts);
}

}  // namespace wrenlite::tool
