#include "lite-c/src/arguments.h"

#include <algorithm>
#include <bit>

#include "lite-c/src/guard.h"
#include "lite/src/layout.h"

namespace wrenlite::c {
namespace {

TensorView view_of(const WrenliteArray& array, const Port& input) {
  TensorView view = view_or_zeros(array);
  const int64_t bytes = view.type.bytes();
  require(array.data != nullptr || bytes == 0, "its memory is null");
  if (input.declared.shape == Shape() && view.type.shape == Shape{1}) view.type.shape = {};
  return view;
}

}  // namespace

size_t count_untied(const std::vector<Port>& ports) {
  return std::ranges::count_if(ports, [](const Port& port) { return !port.state; });
}

TensorView view_or_zeros(const WrenliteArray& array) {
  require(array.rank >= 0 && array.rank <= WRENLITE_MAX_RANK, "its rank is {}, not from 0 to {}",
          array.rank, WRENLITE_MAX_RANK);
  return {{from_lite(array.data_type), Shape(std::span(array.shape, array.rank))}, array.data};
}

std::pmr::vector<TensorView> views_of(const WrenliteArray* inputs, size_t count, const Graph& graph,
                                      std::pmr::memory_resource* memory) {
  require(count == count_untied(graph.inputs), "the model has {} inputs, not {}",
          count_untied(graph.inputs), count);
  const std::span arrays = array_of(inputs, count, "the array of inputs");
  std::pmr::vector<TensorView> views(memory);
  views.reserve(count);
  for (const Port& input : graph.inputs) {
    if (input.state) continue;
    views.push_back(with_context([&] { return fmt::format("input '{}'", input.name); },
                                 [&] { return view_of(arrays[views.size()], input); }));
  }
  return views;
}

RunLimits limits_of(const WrenliteRunOptions* options) {
  if (options == nullptr) return {};
  require(options->timeout >= 0, "a timeout cannot be {} seconds", options->timeout);
  return {options->timeout, {options->interrupt, options->user_data}};
}

dnn::Precision from_c(WrenlitePrecision precision) {
  const auto value = std::bit_cast<uint32_t>(precision);
  require(value < dnn::kPrecisionNames.size(), "{} is not a WrenlitePrecision", value);
  return static_cast<dnn::Precision>(value);
}

}  // namespace wrenlite::c
