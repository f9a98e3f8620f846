#include "lite-c/src/arguments.h"

#include <bit>

#include "lite-c/src/guard.h"
#include "lite/src/layout.h"

namespace wrenlite::c {
namespace {

TensorView view_of(const WrenliteArray& array, const Port& input) {
  require(array.rank >= 0 && array.rank <= WRENLITE_MAX_RANK, "its rank is {}, not from 0 to {}",
          array.rank, WRENLITE_MAX_RANK);
  TensorType type{from_lite(array.data_type), Shape(std::span(array.shape, array.rank))};
  const int64_t bytes = type.bytes();
  require(array.data != nullptr || bytes == 0, "its memory is null");
  if (input.declared.shape == Shape() && type.shape == Shape{1}) type.shape = {};
  return {type, array.data};
}

}  // namespace

std::vector<TensorView> views_of(const WrenliteArray* inputs, size_t count, const Graph& graph) {
  require(count == graph.inputs.size(), "the model has {} inputs, not {}", graph.inputs.size(),
          count);
  std::vector<TensorView> views;
  views.reserve(count);
  for (const WrenliteArray& array : array_of(inputs, count, "the array of inputs")) {
    const Port& input = graph.inputs[views.size()];
    views.push_back(with_context([&] { return fmt::format("input '{}'", input.name); },
                                 [&] { return view_of(array, input); }));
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
