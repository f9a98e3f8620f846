#include "runtime/stage.h"

#include <algorithm>
#include <cstring>

#include "dnn/core/budget.h"
#include "graph/inference_cache.h"
#include "ops/loop.h"
#include "passes/passes.h"
#include "runtime/device_runner.h"
#include "runtime/loop_kernel.h"

namespace wrenlite {
namespace {

// Enough for applications that alternate between a few sizes, while memory stays bounded.
constexpr size_t kPlansKept = 8;
// Each stage nests in the one before it.
constexpr int kMaxStages = 1000;

bool is_aligned(const void* data, DType dtype) {
  return reinterpret_cast<uintptr_t>(data) % element_bytes(dtype) == 0;
}

bool overlap(const void* a, int64_t a_bytes, const void* b, int64_t b_bytes) {
  const auto first = reinterpret_cast<uintptr_t>(a);
  const auto second = reinterpret_cast<uintptr_t>(b);
  return first < second + b_bytes && second < first + a_bytes;
}

/// Kernels take a bool to be 0 or 1.
void check_elements(const Port& port, const TensorView& input) {
  if (input.type.dtype != DType::boolean || input.data == nullptr) return;
  const auto* bytes = static_cast<const uint8_t*>(input.data);
  uint64_t bits = 0;
  int64_t left = input.type.bytes();
  for (uint64_t word = 0; left >= 8; left -= 8, bits |= word)
    std::memcpy(&word, bytes + left - 8, 8);
  while (left > 0) bits |= bytes[--left];
  require((bits & ~0x0101010101010101ULL) == 0, "input '{}' holds a bool that is neither 0 nor 1",
          port.name);
}

void check_input(const Port& port, const TensorType& type) {
  const DType expected = port.declared.dtype.value_or(type.dtype);
  require(type.dtype == expected, "input '{}' must be {}, not {}", port.name, expected, type.dtype);
  type.bytes();
}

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

dnn::Kernel bind_node(const Operator& op, NodeOperands operands, const Stage::Run& run, int depth) {
  if (const auto* loop = op.as<ops::Loop>()) {
    return bind_loop(*loop, operands, run.options, run.random_states, depth + 1);
  }
  return op.bind({std::move(operands), *run.options.kernels, run.options.pool->threads(),
                  op.is_random() ? &run.random_states.of(op) : nullptr});
}

}  // namespace

Specialization specialize_checked(const Graph& graph, std::span<const TensorView> inputs,
                                  const dnn::Kernels& kernels, InferenceCache* cache) {
  require(inputs.size() == graph.inputs.size(), "the model has {} inputs, not {}",
          graph.inputs.size(), inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    check_input(graph.inputs[i], inputs[i].type);
    check_elements(graph.inputs[i], inputs[i]);
  }
  try {
    return specialize(graph, inputs, kernels, cache);
  } catch (const Error& error) {
    fail("{}{}", error.what(), unexpected_shapes(graph, inputs));
  }
}

struct Stage::Entry {
  // What the plan was made for.
  std::vector<TensorView> inputs;
  std::vector<Tensor> assumed_inputs;

  std::unique_ptr<DeviceRunner> on_device;
  std::unique_ptr<Plan> plan;
  std::unique_ptr<Stage> next;

  // Kept from run to run, so that a run allocates nothing.
  std::vector<Tensor> input_copies;
  std::vector<Tensor> results;
  std::vector<void*> outputs;
  std::vector<void*> callers_outputs;
  std::vector<TensorView> next_inputs;
  std::vector<std::pair<uintptr_t, size_t>> output_starts;

  bool suits(std::span<const TensorView> given) const {
    if (given.size() != inputs.size()) return false;
    for (size_t i = 0; i < given.size(); ++i) {
      if (given[i].type != inputs[i].type) return false;
      const int64_t bytes = assumed_inputs[i] ? given[i].type.bytes() : 0;
      if (bytes > 0 && std::memcmp(given[i].data, assumed_inputs[i].data(), bytes) != 0)
        return false;
    }
    return true;
  }

  /// The last stage writes straight into the caller's memory, unless that is misaligned.
  void find_outputs(OutputMemory memory) {
    const Graph& graph = plan->graph();
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::optional<TensorType>& type = graph.values[graph.outputs[i].value].type;
      if (!type) {
        outputs[i] = &results[i];
        continue;
      }
      if (!next) outputs[i] = callers_outputs[i] = memory(i, *type);
      if (next || !(on_device || is_aligned(outputs[i], type->dtype))) {
        results[i].reset(*type);
        outputs[i] = results[i].data();
      }
    }
  }

  /// A later step may read an output, as its indices even, so another may not be written over it.
  void require_outputs_apart() {
    const Graph& graph = plan->graph();
    const auto bytes = [&](size_t i) { return graph.type(graph.outputs[i].value).bytes(); };
    output_starts.clear();
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (bytes(i) > 0)
        output_starts.emplace_back(reinterpret_cast<uintptr_t>(callers_outputs[i]), i);
    }
    std::sort(output_starts.begin(), output_starts.end());
    for (size_t i = 1; i < output_starts.size(); ++i) {
      const auto [start, index] = output_starts[i - 1];
      require(start + bytes(index) <= output_starts[i].first,
              "the outputs '{}' and '{}' overlap in memory", graph.outputs[index].name,
              graph.outputs[output_starts[i].second].name);
    }
  }

  /// Inputs are read in place, unless they are misaligned or an output would be written over them,
  /// as when a streaming model's state is fed back through one buffer.
  void find_inputs(std::span<const TensorView> given) {
    const Graph& graph = plan->graph();
    for (size_t i = 0; i < given.size(); ++i) {
      const TensorView& input = given[i];
      check_elements(graph.inputs[i], input);
      const int64_t bytes = input.type.bytes();
      bool in_place = is_aligned(input.data, input.type.dtype);
      for (size_t o = 0; o < outputs.size() && !next; ++o) {
        in_place = in_place && !overlap(input.data, bytes, outputs[o],
                                        graph.type(graph.outputs[o].value).bytes());
      }
      inputs[i].data = input.data;
      if (in_place || bytes == 0) continue;
      input_copies[i].reset(input.type);
      inputs[i].data = std::memcpy(input_copies[i].data(), input.data, bytes);
    }
  }

  void run_on_cpu(std::span<const TensorView> given, Run& run) {
    find_inputs(given);
    plan->attach(inputs, outputs, run.options.arena->reserve(plan->arena_bytes()));
    if (run.observer != nullptr) {
      plan->run_observed(*run.options.pool, *run.observer, run.numbering);
    } else {
      plan->run(*run.options.pool);
    }
  }
};

Stage::Stage(std::shared_ptr<const Graph> graph, int depth)
    : graph_(std::move(graph)),
      depth_(depth),
      graph_bytes_(graph_->values.size() * sizeof(Value) + graph_->nodes.size() * sizeof(Node)) {
  require(depth < kMaxStages, "more than {} shapes in a row depend on data", kMaxStages);
}

Stage::~Stage() = default;

void Stage::forget_plans() {
  entries_.clear();
  inference_cache_.reset();
}

void Stage::run(std::span<const TensorView> inputs, Run& run) {
  Entry& entry = entry_for(inputs, run);
  entry.find_outputs(run.outputs);
  if (!entry.next && entry.outputs.size() > 1) entry.require_outputs_apart();
  if (entry.on_device) {
    entry.on_device->run(*entry.plan, inputs, entry.outputs, *run.options.pool, run.observer,
                         run.numbering);
  } else {
    entry.run_on_cpu(inputs, run);
  }

  for (size_t i = 0; i < entry.results.size(); ++i) {
    const Tensor& result = entry.results[i];
    if (entry.next) {
      entry.next_inputs[i] = result.view();
    } else if (entry.outputs[i] != entry.callers_outputs[i]) {
      std::memcpy(entry.callers_outputs[i], result.data(), result.type().bytes());
    }
  }
  if (entry.next) entry.next->run(entry.next_inputs, run);
}

Plan* Stage::repeatable_plan(size_t varying) const {
  const Entry& entry = entries_.front();
  for (size_t i = 0; i < varying; ++i) {
    if (entry.assumed_inputs[i]) return nullptr;
  }
  return entry.next ? nullptr : entry.plan.get();
}

std::span<const TensorView> Stage::readable(std::span<const TensorView> inputs,
                                            const DeviceOptions& device) {
  // What one stage hands to the next is in host memory.
  if (depth_ > 0) return inputs;
  readable_inputs_.assign(inputs.begin(), inputs.end());
  for (const size_t index : device.device_inputs) {
    if (index < inputs.size()) readable_inputs_[index].data = nullptr;
  }
  return readable_inputs_;
}

Stage::Entry& Stage::entry_for(std::span<const TensorView> inputs, const Run& run) {
  if (run.options.device) inputs = readable(inputs, *run.options.device);
  const auto found = std::find_if(entries_.begin(), entries_.end(),
                                  [&](const Entry& entry) { return entry.suits(inputs); });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    entries_.push_front(make_entry(inputs, run));
    if (entries_.size() > kPlansKept) entries_.pop_back();
  }
  return entries_.front();
}

Stage::Entry Stage::make_entry(std::span<const TensorView> inputs, const Run& run) {
  if (!entries_.empty() && !inference_cache_) inference_cache_ = std::make_unique<InferenceCache>();
  Specialization parts =
      specialize_checked(*graph_, inputs, *run.options.kernels, inference_cache_.get());
  parts.now.is_read_on = parts.later || depth_ > 0;
  if (run.options.optimize) passes::optimize_plan(parts.now, /*for_cpu=*/!run.options.device);
  const size_t outputs = parts.now.outputs.size();
  const auto binder = [&](const Operator& op, NodeOperands operands) {
    return bind_node(op, std::move(operands), run, depth_);
  };
  auto on_device =
      run.options.device ? std::make_unique<DeviceRunner>(run.options.device) : nullptr;
  auto plan = on_device ? on_device->make_plan(std::move(parts.now), run.random_states, binder)
                        : std::make_unique<Plan>(std::move(parts.now), binder);
  return {.inputs = {inputs.begin(), inputs.end()},
          .assumed_inputs = std::move(parts.assumed_inputs),
          .on_device = std::move(on_device),
          .plan = std::move(plan),
          .next = parts.later
                      ? std::make_unique<Stage>(
                            std::make_shared<const Graph>(std::move(*parts.later)), depth_ + 1)
                      : nullptr,
          .input_copies = std::vector<Tensor>(inputs.size()),
          .results = std::vector<Tensor>(outputs),
          .outputs = std::vector<void*>(outputs),
          .callers_outputs = std::vector<void*>(outputs),
          .next_inputs = std::vector<TensorView>(outputs)};
}

}  // namespace wrenlite
