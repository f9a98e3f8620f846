#include "runtime/stage_entry.h"

#include <algorithm>
#include <cstring>

#include "dnn/core/tensor_storage.h"
#include "runtime/check_inputs.h"

namespace wrenlite {
namespace {

bool is_aligned(const void* data, DType dtype) {
  return reinterpret_cast<uintptr_t>(data) % element_bytes(dtype) == 0;
}

void* memory_of(Tensor& tensor, const TensorType& type) {
  if (!tensor || tensor.type() != type) tensor.reset(type);
  return tensor.data();
}

int64_t capacity_of(const std::vector<Tensor>& tensors) {
  int64_t bytes = 0;
  for (const Tensor& tensor : tensors) bytes += tensor ? tensor.storage()->capacity() : 0;
  return bytes;
}

}  // namespace

[[gnu::cold]] Stage::Entry::Entry(Stage& stage, PlanCache& cache, std::shared_ptr<Lineage> lineage,
                                  std::unique_ptr<Plan> plan,
                                  std::unique_ptr<DeviceRunner> on_device)
    : Item(cache),
      stage_(stage),
      lineage_(std::move(lineage)),
      on_device_(std::move(on_device)),
      plan_(std::move(plan)),
      inputs_(plan_->graph().inputs.size()),
      assumed_(inputs_.size()),
      input_bytes_(inputs_.size()),
      output_bytes_(plan_->graph().outputs.size()),
      input_copies_(inputs_.size()),
      results_(output_bytes_.size()),
      outputs_(results_.size()),
      callers_outputs_(results_.size()) {
  const auto ports_of = [&](size_t state) -> auto& {
    state_ports_.resize(std::max(state_ports_.size(), state + 1));
    return state_ports_[state];
  };
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (const auto& state = stage.graph().inputs[i].state) ports_of(*state).first = i;
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (const auto& state = plan_->graph().outputs[i].state) ports_of(*state).second = i;
  }
}

[[gnu::cold]] void Stage::Entry::evict() {
  // It may hold this plan's folded constants.
  stage_.folds_.reset();
  stage_.entries_.erase(std::find_if(stage_.entries_.begin(), stage_.entries_.end(),
                                     [&](const Entry& entry) { return &entry == this; }));
}

void Stage::Entry::take_inputs(std::span<const TensorView> inputs,
                               FunctionRef<Tensor(size_t)> assumed) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    inputs_[i].type = inputs[i].type;
    input_bytes_[i] = inputs[i].type.bytes();
    assumed_[i] = assumed(i);
  }
  const Graph& graph = plan_->graph();
  for (size_t i = 0; i < outputs_.size() && !lineage_->next; ++i)
    output_bytes_[i] = graph.outputs[i].state ? 0 : graph.type(graph.outputs[i].value).bytes();
  resize(lineage_->plan_bytes + plan_->varying_bytes() + capacity_of(assumed_));
}

bool Stage::Entry::suits(std::span<const TensorView> given) const {
  if (given.size() != inputs_.size()) return false;
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].type != inputs_[i].type) return false;
    if (!assumed_[i] || input_bytes_[i] == 0) continue;
    if (given[i].data == nullptr ||
        std::memcmp(given[i].data, assumed_[i].data(), input_bytes_[i]) != 0) {
      return false;
    }
  }
  return true;
}

void Stage::Entry::run(std::span<const TensorView> given, Run& run) {
  find_states(given, run);
  find_outputs(run);
  if (!lineage_->next) require_outputs_apart();
  if (on_device_) {
    on_device_->run(*plan_, inputs_, outputs_, *run.options.pool, run.observer, run.numbering);
  } else {
    keep_inputs_safe();
    run_on_cpu(run);
  }
  use(lineage_->plan_bytes + plan_->varying_bytes() + capacity_of(assumed_) +
      capacity_of(input_copies_) + capacity_of(results_));
  hand_on(run);
}

void Stage::Entry::find_states(std::span<const TensorView> given, const Run& run) {
  for (size_t i = 0; i < inputs_.size(); ++i) inputs_[i].data = given[i].data;
  const Graph& graph = plan_->graph();
  for (size_t index = 0; index < state_ports_.size(); ++index) {
    State& state = run.states[index];
    const auto& [input, output] = state_ports_[index];
    const int64_t bytes = output ? graph.type(graph.outputs[*output].value).bytes() : 0;
    if (output && plan_->updates_in_place(*output)) {
      inputs_[*input].data = outputs_[*output] =
          state.arrange_for_update(plan_->input_order(*input), bytes);
      continue;
    }
    if (input && plan_->reads_input(*input))
      inputs_[*input].data = state.arrange(plan_->input_order(*input));
    if (output) outputs_[*output] = state.spare(bytes);
  }
}

/// The last stage writes straight into the caller's memory, unless that is misaligned.
void Stage::Entry::find_outputs(const Run& run) {
  const Graph& graph = plan_->graph();
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (graph.outputs[i].state) continue;
    const std::optional<TensorType>& type = graph.values[graph.outputs[i].value].type;
    if (!type) {
      outputs_[i] = &results_[i];
      continue;
    }
    if (!lineage_->next) outputs_[i] = callers_outputs_[i] = run.outputs(i, *type);
    if (lineage_->next || !(on_device_ || is_aligned(outputs_[i], type->dtype)))
      outputs_[i] = memory_of(results_[i], *type);
  }
}

/// A later step may read an output, as its indices even, so another may not be written over it.
void Stage::Entry::require_outputs_apart() {
  const Graph& graph = plan_->graph();
  output_starts_.clear();
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (output_bytes_[i] > 0)
      output_starts_.emplace_back(reinterpret_cast<uintptr_t>(callers_outputs_[i]), i);
  }
  std::sort(output_starts_.begin(), output_starts_.end());
  for (size_t i = 1; i < output_starts_.size(); ++i) {
    const auto [start, index] = output_starts_[i - 1];
    require(start + output_bytes_[index] <= output_starts_[i].first,
            "the outputs '{}' and '{}' overlap in memory", graph.outputs[index].name,
            graph.outputs[output_starts_[i].second].name);
  }
}

/// Inputs are read in place, unless they are misaligned or an output would be written over them,
/// as when a streaming model's state is fed back through one buffer. An output that only updates
/// its input needs no such copy.
void Stage::Entry::keep_inputs_safe() {
  const auto meets_output = [&](const void* data, int64_t bytes) {
    const auto first = reinterpret_cast<uintptr_t>(data);
    const auto after = std::lower_bound(output_starts_.begin(), output_starts_.end(),
                                        std::pair<uintptr_t, size_t>(first + bytes, 0));
    return after != output_starts_.begin() &&
           after[-1].first + output_bytes_[after[-1].second] > first;
  };
  const auto is_updated_in_place = [&](size_t index) {
    const Graph& graph = plan_->graph();
    return std::ranges::any_of(plan_->updatable_inputs(), [&](const auto& ports) {
      return ports.first == index && outputs_[ports.second] == inputs_[index].data &&
             graph.type(graph.outputs[ports.second].value) == inputs_[index].type;
    });
  };
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Port& port = stage_.graph().inputs[i];
    TensorView& input = inputs_[i];
    const int64_t bytes = input_bytes_[i];
    if (port.state || bytes == 0) continue;
    check_elements(port, input);
    if (!is_aligned(input.data, input.type.dtype) ||
        (meets_output(input.data, bytes) && !is_updated_in_place(i)))
      input.data = std::memcpy(memory_of(input_copies_[i], input.type), input.data, bytes);
  }
}

void Stage::Entry::run_on_cpu(Run& run) {
  Arena& arena = *run.options.arena;
  try {
    run_in(arena, run);
  } catch (const Error&) {
    // The inputs are intact, so the plan can start again, unless an observer has seen its steps.
    if (!met_memory_limit() || run.observer != nullptr || !release_leftovers(arena)) throw;
    run_in(arena, run);
  }
}

/// Frees what earlier runs may have made too large, and cannot be evicted while the plan runs: the
/// arena, and results whose size depends on data. False if there is nothing.
[[gnu::cold]] bool Stage::Entry::release_leftovers(Arena& arena) {
  bool released = arena.size() > plan_->arena_bytes() && arena.release_if_idle();
  for (size_t i = 0; i < results_.size(); ++i) {
    if (outputs_[i] == &results_[i] && std::exchange(results_[i], {})) released = true;
  }
  return released;
}

void Stage::Entry::run_in(Arena& arena, Run& run) {
  plan_->attach(inputs_, outputs_, arena.reserve(plan_->arena_bytes()));
  const Arena::Use use(arena);
  if (run.observer != nullptr) {
    plan_->run_observed(*run.options.pool, *run.observer, run.numbering);
  } else {
    plan_->run(*run.options.pool);
  }
}

void Stage::Entry::hand_on(Run& run) {
  if (lineage_->next) {
    next_inputs_.clear();
    for (const Tensor& result : results_) next_inputs_.push_back(result.view());
    for (const size_t input : lineage_->forwarded_inputs) next_inputs_.push_back(inputs_[input]);
    return lineage_->next->run(next_inputs_, run);
  }
  const Graph& graph = plan_->graph();
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Port& port = graph.outputs[i];
    if (port.state) {
      run.states[*port.state].advance(graph.type(port.value), plan_->updates_in_place(i));
    } else if (outputs_[i] != callers_outputs_[i]) {
      std::memcpy(callers_outputs_[i], outputs_[i], output_bytes_[i]);
    }
  }
}

}  // namespace wrenlite
