#pragma once

#include <span>

#include "lite-c/onnxruntime/objects.h"

namespace wrenlite::ort {

/// An Error for strings, and for the numbers that the engine lacks.
LiteDataType data_type_of(Element element);
Element element_of(LiteDataType type);
/// As in "float32 {2, 3}".
std::string describe_tensor(Element element, std::span<const int64_t> shape);

/// An Error unless it is a tensor.
Content& tensor_of(const SharedContent& content);
size_t bytes_of(const Content& numbers);

/// Its numbers have no memory yet, and its strings are empty.
SharedContent make_tensor(Element element, std::span<const int64_t> shape);
/// Its numbers are not initialised.
SharedContent allocate_tensor(Element element, std::span<const int64_t> shape,
                              Allocator& allocator);
/// A list of the tensor's elements at these positions.
SharedContent gather(const Content& tensor, std::span<const size_t> positions);

/// The positions of these strings or int64 numbers, sorted. Of equal ones, the first stays.
std::vector<size_t> key_order(const Content& keys);
/// The keys must be in that order.
SharedContent make_map(SharedContent keys, SharedContent values);

}  // namespace wrenlite::ort
