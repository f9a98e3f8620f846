// A run in one call: from the caller's arrays to arrays that the caller owns.

#include <algorithm>
#include <cstdlib>

#include "dnn/core/platform.h"
#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"
#include "lite-c/wrenlite_c.h"
#include "lite/src/layout.h"
#include "lite/src/network_core.h"
#include "lite/src/prepack.h"

using namespace wrenlite;
using namespace wrenlite::c;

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

/// The outputs of one run. They count against the network's memory until they are handed over.
class Results {
 public:
  Results(size_t count, Budget& budget) : arrays_(count), budget_(budget) {}
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;

  ~Results() {
    budget_.refund(charged_);
    for (const WrenliteArray& array : arrays_) wrenlite_free(array.data);
  }

  void* allocate(size_t index, const TensorType& type) {
    const int64_t bytes = type.bytes();
    budget_.charge(bytes);
    charged_ += bytes;
    WrenliteArray& array = arrays_[index];
    array.data_type = to_lite(type.dtype);
    array.rank = type.shape.rank();
    std::copy(type.shape.begin(), type.shape.end(), array.shape);
    array.data = platform::allocate(std::max<int64_t>(bytes, 1), kBufferAlignment);
    require(array.data != nullptr, "out of memory: could not allocate {} bytes", bytes);
    return array.data;
  }

  void hand_over(std::span<WrenliteArray> outputs) {
    std::copy(arrays_.begin(), arrays_.end(), outputs.begin());
    arrays_.clear();
  }

 private:
  std::vector<WrenliteArray> arrays_;
  Budget& budget_;
  int64_t charged_ = 0;
};

}  // namespace

int wrenlite_run(LiteNetwork network, const WrenliteArray* inputs, size_t input_count,
                 WrenliteArray* outputs, size_t output_count) {
  return guard([&] {
    const std::shared_ptr<lite::Network> owner = network_of(network);
    NetworkCore& core = NetworkCore::of(owner);
    const Graph& graph = *core.model().graph();
    require(input_count == graph.inputs.size() && output_count == graph.outputs.size(),
            "the model has {} inputs and {} outputs, not {} and {}", graph.inputs.size(),
            graph.outputs.size(), input_count, output_count);
    const std::span destination = array_of(outputs, output_count, "the array of outputs");

    const std::vector<TensorView> views = views_of(inputs, input_count, graph);
    Results results(output_count, core.budget());
    core.run_on(
        views, [&](size_t index, const TensorType& type) { return results.allocate(index, type); });
    results.hand_over(destination);
  });
}

void wrenlite_free(void* data) { std::free(data); }

int wrenlite_save_prepacked_for(LiteNetwork network, const char* path, const char* instruction_sets,
                                const WrenliteArray* inputs, size_t input_count) {
  return guard([&] {
    const std::shared_ptr<lite::Network> owner = network_of(network);
    NetworkCore& core = NetworkCore::of(owner);
    const std::vector<TensorView> views = views_of(inputs, input_count, *core.model().graph());
    save_prepacked(core, not_null(path, "the path"),
                   not_null(instruction_sets, "the list of instruction sets"), views);
  });
}
