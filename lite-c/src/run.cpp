// A run in one call: from the caller's arrays to arrays that the caller owns.

#include <array>
#include <memory_resource>

#include "dnn/core/selection.h"
#include "formats/description.h"
#include "lite-c/src/arguments.h"
#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"
#include "lite-c/src/overrides.h"
#include "lite-c/src/results.h"
#include "lite/src/network_core.h"
#include "runtime/stream.h"

using namespace wrenlite;
using namespace wrenlite::c;

namespace {

// Enough to list some twenty ports without the heap.
constexpr size_t kStackBytes = 2048;

size_t untied_index(const std::vector<Port>& outputs, size_t position) {
  for (size_t index = 0, left = position; index < outputs.size(); ++index) {
    if (!outputs[index].state && left-- == 0) return index;
  }
  fail("there is no output {}: the stream has {}", position, count_untied(outputs));
}

void run(const ModelEntry& entry, Model& model, const WrenliteArray* inputs, size_t input_count,
         std::span<WrenliteOutput> outputs, const WrenliteRunOptions* options) {
  std::array<std::byte, kStackBytes> stack;
  std::pmr::monotonic_buffer_resource lists(stack.data(), stack.size(),
                                            std::pmr::new_delete_resource());
  const auto views = views_of(inputs, input_count, *model.graph(), &lists);
  std::pmr::vector<size_t> choice(outputs.size(), &lists);
  for (size_t i = 0; i < outputs.size(); ++i)
    choice[i] =
        entry.stream ? untied_index(model.graph()->outputs, outputs[i].index) : outputs[i].index;
  Results results(outputs, options != nullptr && options->may_allocate != 0, *model.budget(),
                  entry.loans->spare_results(), &lists);
  const auto memory = [&](size_t i, const TensorType& type) {
    return results.memory_for(i, type, model.graph()->outputs[choice[i]].name);
  };
  const auto run_model = [&](StepObserver* observer) {
    if constexpr (is_selected("feature", "streams")) {
      if (entry.stream)
        return entry.stream->run(views, choice, memory, limits_of(options), observer);
    }
    model.run(views, choice, memory, limits_of(options), observer);
  };
  // Asking for a network's diagnostics also waits for its run in flight.
  const Diagnostics* diagnostics =
      entry.network ? &NetworkCore::of(entry.network).diagnostics() : entry.diagnostics.get();
  diagnostics != nullptr ? diagnostics->run(run_model) : run_model(nullptr);
  results.hand_over();
}

/// `inputs` ends with an array for each optional input.
void run_overriding(const ModelEntry& entry, std::span<const WrenliteArray> inputs,
                    std::span<WrenliteOutput> outputs, const WrenliteRunOptions* options) {
  Model& base = entry.model();
  const size_t required = base.graph()->inputs.size();
  const size_t optional = entry.description()->optional_inputs.size();
  require(inputs.size() == required + optional,
          "the model has {} inputs and {} optional ones, not {}", required, optional,
          inputs.size());
  std::vector<WrenliteArray> fed;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (i < required || inputs[i].rank != WRENLITE_NOT_FED) fed.push_back(inputs[i]);
  }
  const auto variant = entry.overrides->model_for(inputs.last(optional), base, limits_of(options));
  run(entry, variant ? *variant : base, fed.data(), fed.size(), outputs, options);
}

}  // namespace

int wrenlite_run_into(WrenliteModel model, const WrenliteArray* inputs, size_t input_count,
                      WrenliteOutput* outputs, size_t output_count,
                      const WrenliteRunOptions* options) {
  return guard([&] {
    const ModelEntry entry = model_entry_of(model);
    const std::span wanted = array_of(outputs, output_count, "the array of outputs");
    if constexpr (is_selected("format", "onnx")) {
      if (entry.overrides && input_count > entry.model().graph()->inputs.size()) {
        return run_overriding(entry, array_of(inputs, input_count, "the array of inputs"), wanted,
                              options);
      }
    }
    run(entry, entry.model(), inputs, input_count, wanted, options);
  });
}

int wrenlite_run(WrenliteModel model, const WrenliteArray* inputs, size_t input_count,
                 WrenliteArray* outputs, size_t output_count) {
  return guard([&] {
    const ModelEntry entry = model_entry_of(model);
    const Graph& graph = *entry.model().graph();
    require(
        input_count == count_untied(graph.inputs) && output_count == count_untied(graph.outputs),
        "the model has {} inputs and {} outputs, not {} and {}", count_untied(graph.inputs),
        count_untied(graph.outputs), input_count, output_count);
    const std::span destination = array_of(outputs, output_count, "the array of outputs");
    std::vector<WrenliteOutput> all(output_count);
    for (size_t i = 0; i < output_count; ++i) all[i].index = i;
    run(entry, entry.model(), inputs, input_count, all, nullptr);
    for (size_t i = 0; i < output_count; ++i) destination[i] = all[i].result;
  });
}
