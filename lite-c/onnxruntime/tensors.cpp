#include "lite-c/onnxruntime/tensors.h"

#include <algorithm>
#include <cstring>

#include "dnn/core/arithmetic.h"
#include "lite-c/onnxruntime/entries.h"
#include "lite-c/onnxruntime/memory.h"
#include "lite-c/src/guard.h"
#include "lite/src/layout.h"

namespace wrenlite::ort {
namespace {

constexpr std::pair<int, LiteDataType> kElements[] = {
    {1, LITE_FLOAT},   {2, LITE_UINT8},   {3, LITE_INT8},     {4, LITE_UINT16}, {5, LITE_INT16},
    {6, LITE_INT},     {7, LITE_INT64},   {9, LITE_BOOL},     {10, LITE_HALF},  {11, LITE_DOUBLE},
    {12, LITE_UINT32}, {13, LITE_UINT64}, {16, LITE_BFLOAT16}};

int64_t size_of(Element element) { return element_bytes(from_lite(data_type_of(element))); }

Content& numbers_of(const Value& value) {
  Content& tensor = tensor_of(value.content);
  require(tensor.element != Element::string, "the tensor holds strings, not numbers");
  return tensor;
}

SharedContent wrap(void* data, size_t bytes, const int64_t* shape, size_t rank, Element element) {
  require(element != Element::string, "strings cannot lie in the caller's memory");
  SharedContent tensor = make_tensor(element, c::array_of(shape, rank, "the shape"));
  require(bytes >= bytes_of(*tensor), "{} needs {} bytes, but its memory has {}",
          describe_tensor(element, tensor->shape), bytes_of(*tensor), bytes);
  require(data != nullptr || tensor->count == 0, "its memory is null");
  tensor->memory = {std::shared_ptr<void>(), data};
  return tensor;
}

}  // namespace

LiteDataType data_type_of(Element element) {
  for (const auto& [number, type] : kElements) {
    if (Element{number} == element) return type;
  }
  fail_unsupported("ONNX's element type {} is not supported here", static_cast<int>(element));
}

Element element_of(LiteDataType type) {
  return Element{std::ranges::find(kElements, type, &std::pair<int, LiteDataType>::second)->first};
}

std::string describe_tensor(Element element, std::span<const int64_t> shape) {
  std::string text(element == Element::string      ? "string"
                   : element == Element::undefined ? "any type"
                                                   : describe(from_lite(data_type_of(element))));
  text += " {";
  for (const int64_t& extent : shape)
    text += (&extent == shape.data() ? "" : ", ") + (extent == -1 ? "?" : std::to_string(extent));
  return text + "}";
}

Content& tensor_of(const SharedContent& content) {
  require(content->kind == ValueKind::tensor, "the value is a sequence or a map, not a tensor");
  return *content;
}

size_t bytes_of(const Content& numbers) { return numbers.count * size_of(numbers.element); }

SharedContent make_tensor(Element element, std::span<const int64_t> shape) {
  const int64_t size = element == Element::string ? sizeof(std::string) : size_of(element);
  int64_t bytes = std::ranges::find(shape, 0) != shape.end() ? 0 : size;
  for (const int64_t extent : shape) {
    require(extent >= 0, "a tensor cannot have an extent of {}", extent);
    bytes = checked_mul(bytes, extent);
  }
  require(bytes <= PTRDIFF_MAX, "a tensor cannot have {} bytes", bytes);
  auto tensor = std::make_shared<Content>();
  tensor->element = element;
  tensor->shape.assign(shape.begin(), shape.end());
  tensor->count = bytes / size;
  if (element == Element::string) tensor->strings.resize(tensor->count);
  return tensor;
}

SharedContent allocate_tensor(Element element, std::span<const int64_t> shape,
                              Allocator& allocator) {
  SharedContent tensor = make_tensor(element, shape);
  if (element != Element::string) tensor->memory = allocate<char>(allocator, bytes_of(*tensor));
  return tensor;
}

SharedContent gather(const Content& tensor, std::span<const size_t> positions) {
  const int64_t count = std::ssize(positions);
  SharedContent list =
      allocate_tensor(tensor.element, {&count, 1}, *GetAllocatorWithDefaultOptions());
  if (tensor.element == Element::string) {
    for (size_t i = 0; i < positions.size(); ++i) list->strings[i] = tensor.strings[positions[i]];
    return list;
  }
  const size_t size = size_of(tensor.element);
  for (size_t i = 0; i < positions.size(); ++i) {
    std::memcpy(static_cast<char*>(list->memory.get()) + i * size,
                static_cast<const char*>(tensor.memory.get()) + positions[i] * size, size);
  }
  return list;
}

Owned<Value> CreateTensorAsOrtValue(Allocator& allocator, const int64_t* shape, size_t rank,
                                    Element element) {
  return std::make_unique<Value>(
      allocate_tensor(element, c::array_of(shape, rank, "the shape"), allocator));
}

Owned<Value> CreateTensorWithDataAsOrtValue(const MemoryInfo& info, void* data, size_t bytes,
                                            const int64_t* shape, size_t rank, Element element) {
  require_cpu_memory(info);
  return std::make_unique<Value>(wrap(data, bytes, shape, rank, element));
}

Owned<Value> CreateTensorWithDataAndDeleterAsOrtValue(Allocator& deleter, void* data, size_t bytes,
                                                      const int64_t* shape, size_t rank,
                                                      Element element) {
  require_cpu_memory(object_of<MemoryInfo>(AllocatorGetInfo(deleter), "the info of argument", 1));
  auto value = std::make_unique<Value>(wrap(data, bytes, shape, rank, element));
  // Last, since after a failure the memory is still the caller's.
  value->content->memory = {data, ReturnToAllocator{&deleter}};
  return value;
}

ValueKind GetValueType(const Value& value) { return value.content->kind; }
int IsTensor(const Value& value) { return value.content->kind == ValueKind::tensor; }
int IsSparseTensor(const Value&) { return 0; }
int HasValue(const Value&) { return 1; }
size_t GetTensorSizeInBytes(const Value& value) { return bytes_of(numbers_of(value)); }
const MemoryInfo* GetTensorMemoryInfo(const Value&) { return &cpu_memory(); }

void* GetTensorMutableData(const Value& value) {
  Content& tensor = tensor_of(value.content);
  // C++ programs do read strings this way, as an array of std::string.
  return tensor.element == Element::string ? tensor.strings.data() : tensor.memory.get();
}

void* TensorAt(const Value& value, const int64_t* index, size_t rank) {
  const Content& tensor = numbers_of(value);
  require(rank == tensor.shape.size(), "the tensor has {} axes, not {}", tensor.shape.size(), rank);
  int64_t position = 0;
  for (size_t axis = 0; const int64_t at : c::array_of(index, rank, "the index")) {
    require(at >= 0 && at < tensor.shape[axis], "index {} is outside axis {} of {}", at, axis,
            describe_tensor(tensor.element, tensor.shape));
    position = position * tensor.shape[axis++] + at;
  }
  return static_cast<char*>(tensor.memory.get()) + position * size_of(tensor.element);
}

void GetTensorElementTypeAndShapeDataReference(const Value& value, Element& element,
                                               const int64_t*& shape, size_t& rank) {
  const Content& tensor = tensor_of(value.content);
  element = tensor.element;
  shape = tensor.shape.data();
  rank = tensor.shape.size();
}

}  // namespace wrenlite::ort
