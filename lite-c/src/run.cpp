// A run in one call: from the caller's arrays to arrays that the caller owns.

#include <algorithm>
#include <cstdlib>

#include "dnn/core/platform.h"
#include "lite-c/src/arguments.h"
#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"
#include "lite/src/layout.h"
#include "lite/src/network_core.h"

using namespace wrenlite;
using namespace wrenlite::c;

namespace {

/// The results of one run. New memory counts against the model's limit until it is handed over.
class Results {
 public:
  Results(std::span<WrenliteOutput> outputs, bool may_allocate, const Model& model)
      : outputs_(outputs), arrays_(outputs.size()), may_allocate_(may_allocate), model_(model) {}
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;

  ~Results() {
    if (charged_ > 0) model_.budget()->refund(charged_);
    for (size_t i = 0; i < arrays_.size(); ++i) {
      if (arrays_[i].data != outputs_[i].memory) wrenlite_free(arrays_[i].data);
    }
  }

  void* memory_for(size_t position, const TensorType& type) {
    const WrenliteOutput& output = outputs_[position];
    const int64_t bytes = type.bytes();
    WrenliteArray& array = arrays_[position];
    array.data_type = to_lite(type.dtype);
    array.rank = type.shape.rank();
    std::copy(type.shape.begin(), type.shape.end(), array.shape);
    if (output.memory != nullptr) {
      if (static_cast<uint64_t>(bytes) <= output.capacity) return array.data = output.memory;
      require(may_allocate_, "output '{}' is {}, which needs {} bytes, but its memory has {}",
              model_.graph()->outputs[output.index].name, type, bytes, output.capacity);
    }
    Budget::current()->charge(bytes);
    charged_ += bytes;
    array.data = platform::allocate(std::max<int64_t>(bytes, 1), kBufferAlignment);
    if (array.data == nullptr) fail_to_allocate(bytes);
    return array.data;
  }

  void hand_over() {
    for (size_t i = 0; i < arrays_.size(); ++i) outputs_[i].result = arrays_[i];
    arrays_.clear();
  }

 private:
  std::span<WrenliteOutput> outputs_;
  std::vector<WrenliteArray> arrays_;
  bool may_allocate_;
  const Model& model_;
  int64_t charged_ = 0;
};

void run(const ModelEntry& entry, const WrenliteArray* inputs, size_t input_count,
         std::span<WrenliteOutput> outputs, const WrenliteRunOptions* options) {
  Model& model = entry.model();
  const std::vector<TensorView> views = views_of(inputs, input_count, *model.graph());
  std::vector<size_t> choice(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) choice[i] = outputs[i].index;
  Results results(outputs, options != nullptr && options->may_allocate != 0, model);
  const auto memory = [&](size_t i, const TensorType& type) { return results.memory_for(i, type); };
  const auto run_model = [&](StepObserver* observer) {
    model.run(views, choice, memory, limits_of(options), observer);
  };
  // Asking for a network's diagnostics also waits for its run in flight.
  const Diagnostics* diagnostics =
      entry.network ? &NetworkCore::of(entry.network).diagnostics() : entry.diagnostics.get();
  diagnostics != nullptr ? diagnostics->run(run_model) : run_model(nullptr);
  results.hand_over();
}

}  // namespace

int wrenlite_run_into(WrenliteModel model, const WrenliteArray* inputs, size_t input_count,
                      WrenliteOutput* outputs, size_t output_count,
                      const WrenliteRunOptions* options) {
  return guard([&] {
    run(model_entry_of(model), inputs, input_count,
        array_of(outputs, output_count, "the array of outputs"), options);
  });
}

int wrenlite_run(WrenliteModel model, const WrenliteArray* inputs, size_t input_count,
                 WrenliteArray* outputs, size_t output_count) {
  return guard([&] {
    const ModelEntry entry = model_entry_of(model);
    const Graph& graph = *entry.model().graph();
    require(input_count == graph.inputs.size() && output_count == graph.outputs.size(),
            "the model has {} inputs and {} outputs, not {} and {}", graph.inputs.size(),
            graph.outputs.size(), input_count, output_count);
    const std::span destination = array_of(outputs, output_count, "the array of outputs");
    std::vector<WrenliteOutput> all(output_count);
    for (size_t i = 0; i < output_count; ++i) all[i].index = i;
    run(entry, inputs, input_count, all, nullptr);
    for (size_t i = 0; i < output_count; ++i) destination[i] = all[i].result;
  });
}

void wrenlite_free(void* data) { std::free(data); }
