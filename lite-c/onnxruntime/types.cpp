// What callers can ask about a type or a shape.

#include <algorithm>

#include "dnn/core/arithmetic.h"
#include "lite-c/onnxruntime/entries.h"
#include "lite-c/onnxruntime/tensors.h"
#include "lite-c/src/guard.h"

namespace wrenlite::ort {
namespace {

/// The items of a container have no shape in common.
Owned<TypeInfo> type_without_shape(const Content& content) {
  auto type = create<TypeInfo>();
  type->kind = content.kind;
  type->tensor.has_shape = false;
  type->tensor.element =
      content.kind == ValueKind::map ? content.parts[0]->element : content.element;
  if (content.kind == ValueKind::tensor) return type;
  type->inner = content.parts.empty() ? type_without_shape({.element = content.element})
                                      : type_without_shape(*content.parts.back());
  return type;
}

const TypeInfo* if_of_kind(const TypeInfo& type, ValueKind kind) {
  return type.kind == kind ? &type : nullptr;
}

}  // namespace

void SetDimensions(TensorInfo& info, const int64_t* shape, size_t rank) {
  const std::span extents = c::array_of(shape, rank, "the shape");
  require(std::ranges::all_of(extents, [](int64_t extent) { return extent >= -1; }),
          "an extent must be -1 or more");
  info.has_shape = true;
  info.shape.assign(extents.begin(), extents.end());
  info.axis_names.resize(rank);
}

void SetSymbolicDimensions(TensorInfo& info, TextList names, size_t rank) {
  std::vector<std::string> own;
  for (const char* name : c::array_of(names, rank, "the list of names"))
    own.emplace_back(c::not_null(name, "a name"));
  info.has_shape = true;
  info.shape.resize(std::max(rank, info.shape.size()), -1);
  info.axis_names = std::move(own);
}

size_t GetDimensionsCount(const TensorInfo& info) { return info.shape.size(); }

void GetDimensions(const TensorInfo& info, int64_t* shape, size_t room) {
  const std::span place = c::array_of(shape, std::min(room, info.shape.size()), "the shape");
  std::copy_n(info.shape.begin(), place.size(), place.begin());
}

void GetSymbolicDimensions(const TensorInfo& info, const char** names, size_t room) {
  const std::span place =
      c::array_of(names, std::min(room, info.shape.size()), "the list of names");
  for (size_t axis = 0; axis < place.size(); ++axis)
    place[axis] = axis < info.axis_names.size() ? info.axis_names[axis].c_str() : "";
}

size_t GetTensorShapeElementCount(const TensorInfo& info) {
  int64_t count = 1;
  for (const int64_t extent : info.shape) {
    if (extent < 0) return SIZE_MAX;
    count = checked_mul(count, extent);
  }
  return count;
}

Owned<TypeInfo> GetTypeInfo(const Value& value) {
  auto type = type_without_shape(*value.content);
  type->tensor.has_shape = type->kind == ValueKind::tensor;
  type->tensor.shape = value.content->shape;
  return type;
}

Owned<TensorInfo> GetTensorTypeAndShape(const Value& value) {
  auto info = create<TensorInfo>();
  info->element = tensor_of(value.content).element;
  info->shape = value.content->shape;
  return info;
}

void GetDenotationFromTypeInfo(const TypeInfo&, const char*& denotation, size_t& size) {
  denotation = "";
  size = 0;
}

const TensorInfo* CastTypeInfoToTensorInfo(const TypeInfo& type) {
  return type.kind == ValueKind::tensor ? &type.tensor : nullptr;
}

const TypeInfo* CastTypeInfoToSequenceTypeInfo(const TypeInfo& type) {
  return if_of_kind(type, ValueKind::sequence);
}

const TypeInfo* CastTypeInfoToMapTypeInfo(const TypeInfo& type) {
  return if_of_kind(type, ValueKind::map);
}

const TypeInfo* CastTypeInfoToOptionalTypeInfo(const TypeInfo&) { return nullptr; }

Owned<TypeInfo> GetSequenceElementType(const TypeInfo& sequence) {
  require(sequence.kind == ValueKind::sequence, "the type is no sequence");
  return std::make_unique<TypeInfo>(*sequence.inner);
}

Element GetMapKeyType(const TypeInfo& map) {
  require(map.kind == ValueKind::map, "the type is no map");
  return map.tensor.element;
}

Owned<TypeInfo> GetMapValueType(const TypeInfo& map) {
  require(map.kind == ValueKind::map, "the type is no map");
  return std::make_unique<TypeInfo>(*map.inner);
}

}  // namespace wrenlite::ort
