#include "runtime/check_inputs.h"

#include <algorithm>
#include <cstring>

namespace wrenlite {
namespace {

/// Names the inputs whose shapes are not the declared ones: the likely cause of a shape error.
std::string unexpected_shapes(const Graph& graph, std::span<const TensorView> inputs) {
  std::string text;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Shape>& declared = graph.inputs[i].declared.shape;
    const Shape& given = inputs[i].type.shape;
    const auto fits = [](int64_t wanted, int64_t extent) { return wanted < 0 || wanted == extent; };
    if (!declared ||
        std::equal(declared->begin(), declared->end(), given.begin(), given.end(), fits))
      continue;
    text += fmt::format("; input '{}' has shape {}, but the model declares {}",
                        graph.inputs[i].name, given, *declared);
  }
  return text;
}

}  // namespace

void check_elements(const Port& port, const TensorView& input) {
  if (input.type.dtype != DType::boolean || input.data == nullptr) return;
  const auto* bytes = static_cast<const uint8_t*>(input.data);
  using Words = uint64_t __attribute__((vector_size(16)));
  const auto load = [&](int64_t offset) __attribute__((always_inline)) {
    Words words;
    std::memcpy(&words, bytes + offset, sizeof words);
    return words;
  };
  // Four chains, so that the loads do not wait for each other.
  Words a = {};
  Words b = {};
  Words c = {};
  Words d = {};
  int64_t left = input.type.bytes();
  for (; left >= 64; left -= 64) {
    a |= load(left - 64);
    b |= load(left - 48);
    c |= load(left - 32);
    d |= load(left - 16);
  }
  const Words all = a | b | c | d;
  uint64_t bits = all[0] | all[1];
  while (left > 0) bits |= bytes[--left];
  require((bits & ~0x0101010101010101ULL) == 0, "input '{}' holds a bool that is neither 0 nor 1",
          port.name);
}

void check_input(const Port& port, const TensorView& input) {
  const DType dtype = input.type.dtype;
  const DType expected = port.declared.dtype.value_or(dtype);
  require(dtype == expected, "input '{}' must be {}, not {}", port.name, expected, dtype);
  input.type.bytes();
  check_elements(port, input);
}

Specialization specialize_checked(const Graph& graph, std::span<const TensorView> inputs,
                                  const dnn::Kernels& kernels, const SpecializeOptions& options) {
  require(inputs.size() == graph.inputs.size(), "the model has {} inputs, not {}",
          graph.inputs.size(), inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) check_input(graph.inputs[i], inputs[i]);
  try {
    return specialize(graph, inputs, kernels, options);
  } catch (const Error& error) {
    fail_as(error.kind(), "{}{}", error.what(), unexpected_shapes(graph, inputs));
  }
}

}  // namespace wrenlite
