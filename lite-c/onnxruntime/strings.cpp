// Tensors of strings. The engine never sees them: a run turns them into positions among labels.

#include <algorithm>

#include "lite-c/onnxruntime/entries.h"
#include "lite-c/onnxruntime/tensors.h"
#include "lite-c/src/guard.h"

namespace wrenlite::ort {
namespace {

std::vector<std::string>& strings_of(const Value& value) {
  Content& tensor = tensor_of(value.content);
  require(tensor.element == Element::string, "the tensor holds numbers, not strings");
  return tensor.strings;
}

std::vector<std::string>& strings_of(const Value& value, size_t count) {
  std::vector<std::string>& strings = strings_of(value);
  require(count == strings.size(), "the tensor has {} strings, not {}", strings.size(), count);
  return strings;
}

std::string& string_at(const Value& value, size_t index) {
  std::vector<std::string>& strings = strings_of(value);
  require(index < strings.size(), "there is no string {}: the tensor has {}", index,
          strings.size());
  return strings[index];
}

void require_buffer(const char* bytes, size_t room, size_t needed) {
  require(room >= needed, "it needs {} bytes, but the buffer has {}", needed, room);
  require(bytes != nullptr || needed == 0, "the buffer is null");
}

}  // namespace

void FillStringTensor(Value& value, TextList strings, size_t count) {
  auto next = strings_of(value, count).begin();
  for (const char* string : c::array_of(strings, count, "the list of strings"))
    *next++ = c::not_null(string, "a string");
}

void FillStringTensorElement(Value& value, Text string, size_t index) {
  string_at(value, index) = string;
}

char* GetResizedStringTensorElementBuffer(Value& value, size_t index, size_t bytes) {
  std::string& string = string_at(value, index);
  string.resize(bytes);
  return string.data();
}

size_t GetStringTensorDataLength(const Value& value) {
  size_t bytes = 0;
  for (const std::string& string : strings_of(value)) bytes += string.size();
  return bytes;
}

void GetStringTensorContent(const Value& value, char* bytes, size_t room, size_t* offsets,
                            size_t count) {
  require_buffer(bytes, room, GetStringTensorDataLength(value));
  auto next = strings_of(value, count).begin();
  size_t end = 0;
  for (size_t& offset : c::array_of(offsets, count, "the list of offsets")) {
    offset = end;
    std::copy(next->begin(), next->end(), bytes + offset);
    end += next++->size();
  }
}

size_t GetStringTensorElementLength(const Value& value, size_t index) {
  return string_at(value, index).size();
}

void GetStringTensorElement(const Value& value, size_t room, size_t index, char* bytes) {
  const std::string& string = string_at(value, index);
  require_buffer(bytes, room, string.size());
  std::copy(string.begin(), string.end(), bytes);
}

}  // namespace wrenlite::ort
