// Sequences and maps, as ZipMap gives them. Their parts are copied in and out.

#include <algorithm>
#include <cstring>
#include <numeric>

#include "lite-c/onnxruntime/entries.h"
#include "lite-c/onnxruntime/tensors.h"
#include "lite-c/src/guard.h"

namespace wrenlite::ort {
namespace {

/// No entry changes a map, so those are shared.
SharedContent copy_of(const SharedContent& content, Allocator& allocator) {
  if (content->kind != ValueKind::tensor) return content;
  SharedContent copy = allocate_tensor(content->element, content->shape, allocator);
  copy->strings = content->strings;
  if (copy->memory) std::memcpy(copy->memory.get(), content->memory.get(), bytes_of(*copy));
  return copy;
}

template <class Key>
std::vector<size_t> order_of(const std::vector<Key>& keys) {
  std::vector<size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return keys[a] < keys[b]; });
  const auto are_equal = [&](size_t a, size_t b) { return keys[a] == keys[b]; };
  order.erase(std::unique(order.begin(), order.end(), are_equal), order.end());
  return order;
}

const std::vector<SharedContent>& parts_of(const Value& value) {
  require(value.content->kind != ValueKind::tensor, "the value is no sequence or map");
  return value.content->parts;
}

}  // namespace

std::vector<size_t> key_order(const Content& keys) {
  if (keys.element == Element::string) return order_of(keys.strings);
  require(keys.element == Element::int64, "the keys of a map must be strings or int64");
  // The caller's memory need not be aligned.
  std::vector<int64_t> numbers(keys.count);
  if (keys.count > 0) std::memcpy(numbers.data(), keys.memory.get(), bytes_of(keys));
  return order_of(numbers);
}

SharedContent make_map(SharedContent keys, SharedContent values) {
  auto map = std::make_shared<Content>();
  map->kind = ValueKind::map;
  map->parts = {std::move(keys), std::move(values)};
  return map;
}

Owned<Value> CreateValue(HandleList parts, size_t count, ValueKind kind) {
  std::vector<SharedContent> given;
  for (const void* part : c::array_of(parts, count, "the list of values"))
    given.push_back(object_of<Value>(part, "value", given.size()).content);
  if (kind == ValueKind::map) {
    require(count == 2 && tensor_of(given[0]).count == tensor_of(given[1]).count,
            "a map is made of two tensors of one size, its keys and its values");
    const std::vector<size_t> order = key_order(*given[0]);
    return std::make_unique<Value>(make_map(gather(*given[0], order), gather(*given[1], order)));
  }
  require(kind == ValueKind::sequence, "only a sequence or a map can be made of other values");
  require(count > 0, "a sequence needs an item, which gives it its type");
  auto sequence = std::make_shared<Content>();
  sequence->kind = kind;
  sequence->element = given[0]->element;
  for (const SharedContent& item : given) {
    require(
        item->kind != kind && item->kind == given[0]->kind && item->element == given[0]->element,
        "the items of a sequence must all be maps, or tensors of one type");
    sequence->parts.push_back(copy_of(item, *GetAllocatorWithDefaultOptions()));
  }
  return std::make_unique<Value>(sequence);
}

size_t GetValueCount(const Value& value) { return parts_of(value).size(); }

Owned<Value> GetValue(const Value& value, int index, Allocator& allocator) {
  const std::vector<SharedContent>& parts = parts_of(value);
  require(index >= 0 && index < std::ssize(parts), "there is no part {}: the value has {}", index,
          parts.size());
  return std::make_unique<Value>(copy_of(parts[index], allocator));
}

}  // namespace wrenlite::ort
