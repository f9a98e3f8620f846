#include "runtime/stage.h"

#include <algorithm>
#include <cstring>

#include "dnn/core/budget.h"
#include "dnn/core/tensor_storage.h"
#include "graph/inference_cache.h"
#include "ops/control/loop.h"
#include "passes/passes.h"
#include "runtime/device_runner.h"
#include "runtime/loop_kernel.h"

namespace wrenlite {
namespace {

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
    return bind_loop(*loop, operands, run, depth + 1);
  }
  return op.bind({std::move(operands), *run.options.kernels, run.options.pool->threads(),
                  op.is_random() ? &run.random_states.of(op) : nullptr});
}

}  // namespace

bool met_memory_limit() { return Budget::current() && Budget::current()->ran_out_of_memory(); }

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
    fail_as(error.kind(), "{}{}", error.what(), unexpected_shapes(graph, inputs));
  }
}

struct Stage::Entry final : PlanCache::Item {
  Stage& stage;
  // What the plan was made for.
  std::vector<TensorView> inputs;
  std::vector<Tensor> assumed_inputs;

  std::unique_ptr<DeviceRunner> on_device;
  std::unique_ptr<Plan> plan;
  std::unique_ptr<Stage> next;
  std::vector<int64_t> input_bytes;
  /// Empty unless this is the last stage.
  std::vector<int64_t> output_bytes;

  // Kept from run to run, so that a run allocates nothing.
  std::vector<Tensor> input_copies;
  std::vector<Tensor> results;
  std::vector<void*> outputs;
  std::vector<void*> callers_outputs;
  std::vector<TensorView> next_inputs;
  std::vector<std::pair<uintptr_t, size_t>> output_starts;

  /// Without the results, which can grow in any run.
  int64_t held_bytes = 0;

  Entry(Stage& owner, PlanCache& cache) : Item(cache), stage(owner) {}

  void evict() override {
    // It may hold this plan's folded constants.
    stage.inference_cache_.reset();
    stage.entries_.erase(std::find_if(stage.entries_.begin(), stage.entries_.end(),
                                      [&](const Entry& entry) { return &entry == this; }));
  }

  bool suits(std::span<const TensorView> given) const {
    if (given.size() != inputs.size()) return false;
    for (size_t i = 0; i < given.size(); ++i) {
      if (given[i].type != inputs[i].type) return false;
      const int64_t bytes = assumed_inputs[i] ? input_bytes[i] : 0;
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
        if (!results[i]) results[i] = Tensor(*type);
        outputs[i] = results[i].data();
      }
    }
  }

  /// A later step may read an output, as its indices even, so another may not be written over it.
  void require_outputs_apart() {
    const Graph& graph = plan->graph();
    output_starts.clear();
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (output_bytes[i] > 0)
        output_starts.emplace_back(reinterpret_cast<uintptr_t>(callers_outputs[i]), i);
    }
    std::sort(output_starts.begin(), output_starts.end());
    for (size_t i = 1; i < output_starts.size(); ++i) {
      const auto [start, index] = output_starts[i - 1];
      require(start + output_bytes[index] <= output_starts[i].first,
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
      const int64_t bytes = input_bytes[i];
      bool in_place = is_aligned(input.data, input.type.dtype);
      for (size_t o = 0; o < output_bytes.size(); ++o) {
        in_place = in_place && !overlap(input.data, bytes, outputs[o], output_bytes[o]);
      }
      inputs[i].data = input.data;
      if (in_place || bytes == 0) continue;
      if (!input_copies[i]) {
        input_copies[i] = Tensor(input.type);
        held_bytes += bytes;
      }
      inputs[i].data = std::memcpy(input_copies[i].data(), input.data, bytes);
    }
  }

  void run_on_cpu(std::span<const TensorView> given, Run& run) {
    find_inputs(given);
    Arena& arena = *run.options.arena;
    try {
      run_in(arena, run);
    } catch (const Error&) {
      // The inputs are intact, so the plan can start again, unless an observer has seen its steps.
      if (!met_memory_limit() || run.observer != nullptr || !release_leftovers(arena)) throw;
      run_in(arena, run);
    }
  }

  /// Frees what earlier runs may have made too large, and cannot be evicted while the plan runs:
  /// the arena, and results whose size depends on data. False if there is nothing.
  bool release_leftovers(Arena& arena) {
    bool released = arena.size() > plan->arena_bytes() && arena.release_if_idle();
    for (size_t i = 0; i < results.size(); ++i) {
      if (outputs[i] == &results[i] && std::exchange(results[i], {})) released = true;
    }
    return released;
  }

  void run_in(Arena& arena, Run& run) {
    plan->attach(inputs, outputs, arena.reserve(plan->arena_bytes()));
    const Arena::Use use(arena);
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
  const PlanCache::Pin pin(entry);
  entry.find_outputs(run.outputs);
  if (!entry.next && entry.outputs.size() > 1) entry.require_outputs_apart();
  if (entry.on_device) {
    entry.on_device->run(*entry.plan, inputs, entry.outputs, *run.options.pool, run.observer,
                         run.numbering);
  } else {
    entry.run_on_cpu(inputs, run);
  }

  int64_t bytes = entry.held_bytes;
  for (size_t i = 0; i < entry.results.size(); ++i) {
    const Tensor& result = entry.results[i];
    if (result) bytes += result.storage()->capacity();
    if (entry.next) {
      entry.next_inputs[i] = result.view();
    } else if (entry.outputs[i] != entry.callers_outputs[i]) {
      std::memcpy(entry.callers_outputs[i], result.data(), result.type().bytes());
    }
  }
  entry.use(bytes);
  if (entry.next) entry.next->run(entry.next_inputs, run);
}

Plan* Stage::repeatable_plan(size_t varying, std::optional<PlanCache::Pin>& pin) {
  Entry& entry = entries_.front();
  for (size_t i = 0; i < varying; ++i) {
    if (entry.assumed_inputs[i]) return nullptr;
  }
  if (entry.next) return nullptr;
  pin.emplace(entry);
  return entry.plan.get();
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
    run.cache.trim();
    add_entry(inputs, run);
    if (entries_.size() > PlanCache::kPlansKept) entries_.pop_back();
  }
  return entries_.front();
}

void Stage::add_entry(std::span<const TensorView> inputs, const Run& run) {
  if (!entries_.empty() && !inference_cache_) inference_cache_ = std::make_shared<InferenceCache>();
  // The copy outlives an eviction, which any allocation can cause.
  Specialization parts = specialize_checked(*graph_, inputs, *run.options.kernels,
                                            std::shared_ptr(inference_cache_).get());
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

  // In a list of its own until it is complete, and pinned so that nothing looks for it meanwhile.
  std::list<Entry> made;
  Entry& entry = made.emplace_back(*this, run.cache);
  const PlanCache::Pin pin(entry);
  entry.inputs.assign(inputs.begin(), inputs.end());
  entry.assumed_inputs = std::move(parts.assumed_inputs);
  entry.on_device = std::move(on_device);
  entry.plan = std::move(plan);
  entry.input_copies = std::vector<Tensor>(inputs.size());
  entry.results = std::vector<Tensor>(outputs);
  entry.outputs = entry.callers_outputs = std::vector<void*>(outputs);
  entry.next_inputs = std::vector<TensorView>(outputs);
  entry.held_bytes = sizeof(Entry) + run.cache.bytes_of_plan(entry.plan->graph());
  for (size_t i = 0; i < inputs.size(); ++i) {
    entry.input_bytes.push_back(inputs[i].type.bytes());
    if (entry.assumed_inputs[i]) entry.held_bytes += entry.input_bytes[i];
  }
  if (parts.later) {
    entry.held_bytes += run.cache.bytes_of(*parts.later);
    entry.next =
        std::make_unique<Stage>(std::make_shared<const Graph>(std::move(*parts.later)), depth_ + 1);
  } else {
    const Graph& graph = entry.plan->graph();
    for (const Port& port : graph.outputs)
      entry.output_bytes.push_back(graph.type(port.value).bytes());
  }
  entry.resize(entry.held_bytes);
  entries_.splice(entries_.begin(), made);
}

}  // namespace wrenlite
