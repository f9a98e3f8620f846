#include "lite/src/layout.h"

#include <algorithm>
#include <limits>

namespace wrenlite {
namespace {

constexpr std::pair<LiteDataType, DType> kTypes[] = {
    {LITE_FLOAT, DType::f32},   {LITE_HALF, DType::f16},   {LITE_BFLOAT16, DType::bf16},
    {LITE_DOUBLE, DType::f64},  {LITE_INT8, DType::i8},    {LITE_INT16, DType::i16},
    {LITE_INT, DType::i32},     {LITE_INT64, DType::i64},  {LITE_UINT8, DType::u8},
    {LITE_UINT16, DType::u16},  {LITE_UINT32, DType::u32}, {LITE_UINT64, DType::u64},
    {LITE_BOOL, DType::boolean}};

void require_rank(size_t rank) {
  require(rank <= lite::Layout::MAXDIM, "a layout has at most {} axes, not {}",
          lite::Layout::MAXDIM, rank);
}

}  // namespace

DType from_lite(LiteDataType type) {
  for (const auto& [theirs, ours] : kTypes) {
    if (theirs == type) return ours;
  }
  require(type != LITE_UINT,
          "data type 6 is ambiguous: use LITE_UINT16 (7) or LITE_UINT32 (68) instead");
  fail("{} is not a LiteDataType", static_cast<int>(type));
}

LiteDataType to_lite(DType dtype) {
  for (const auto& [theirs, ours] : kTypes) {
    if (ours == dtype) return theirs;
  }
  fail("{} has no LiteDataType", dtype);
}

TensorType from_lite(const lite::Layout& layout) {
  require_rank(layout.ndim);
  TensorType type{from_lite(layout.data_type)};
  for (const uint64_t extent : std::span(layout.shapes, layout.ndim)) {
    require(extent <= std::numeric_limits<int64_t>::max(), "an extent of {} is too large", extent);
    type.shape.push_back(extent);
  }
  type.bytes();
  return type;
}

lite::Layout to_lite(const TensorType& type) {
  require_rank(type.shape.rank());
  lite::Layout layout{.ndim = static_cast<size_t>(type.shape.rank()),
                      .data_type = to_lite(type.dtype)};
  std::copy(type.shape.begin(), type.shape.end(), layout.shapes);
  return layout;
}

TensorType as_seen_by_caller(TensorType type) {
  require_rank(type.shape.rank());
  if (type.shape.rank() == 0) type.shape = {1};
  return type;
}

void require_available(LiteDeviceType device) {
  switch (device) {
    case LITE_CPU:
    case LITE_CUDA:
    case LITE_DEVICE_DEFAULT: return;
    case LITE_ATLAS: fail_unsupported("Atlas devices are not supported");
    case LITE_NPU: fail_unsupported("NPU devices are not supported");
    case LITE_CAMBRICON: fail_unsupported("Cambricon devices are not supported");
  }
  fail("{} is not a LiteDeviceType", static_cast<int>(device));
}

}  // namespace wrenlite

size_t lite::Layout::get_elem_size() const { return element_bytes(wrenlite::from_lite(data_type)); }

bool lite::Layout::operator==(const Layout& other) const {
  return ndim == other.ndim && data_type == other.data_type &&
         std::equal(shapes, shapes + std::min<size_t>(ndim, MAXDIM), other.shapes);
}
