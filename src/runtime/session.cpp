#include "runtime/session.h"

#include "dnn/core/platform.h"
#include "runtime/check_inputs.h"
#include "runtime/device_options.h"
#include "runtime/stage.h"

namespace wrenlite {

Session::Session(std::shared_ptr<const Graph> graph, SessionOptions options)
    : options_(std::move(options)),
      random_states_(std::make_unique<RandomStates>()),
      cache_(std::make_unique<PlanCache>(*graph, *options_.arena)),
      first_stage_(std::make_unique<Stage>(std::move(graph))) {
  require(options_.kernels != nullptr, "a session needs a kernel table");
}

Session::~Session() = default;

const Graph& Session::graph() const { return first_stage_->graph(); }

std::vector<std::optional<TensorType>> Session::infer_outputs(
    std::span<const TensorType> inputs) const {
  const platform::FloatMode float_mode;
  std::vector<TensorView> views;
  for (const TensorType& type : inputs) views.push_back({type, nullptr});
  return specialize_checked(graph(), views, *options_.kernels).output_types;
}

void Session::prepare(std::span<const TensorView> inputs) try {
  const platform::FloatMode float_mode;
  const auto no_outputs = [](size_t, const TensorType&) -> void* { return nullptr; };
  first_stage_->prepare(inputs, {options_, *random_states_, *cache_, no_outputs});
} catch (const Error&) {
  if (met_memory_limit()) release_memory();
  throw;
}

void Session::run(std::span<const TensorView> inputs, OutputMemory outputs, StepObserver* observer,
                  std::span<State> states) try {
  const platform::FloatMode float_mode;
  const Reclaimer::Scope reclaiming(*cache_);
  cache_->rewind_run(0);
  Stage::Run run{options_, *random_states_, *cache_, outputs, states, observer};
  first_stage_->run(inputs, run);
  cache_->trim();
} catch (const Error&) {
  // After running out of memory, free the cached plans so that the next run has room.
  if (met_memory_limit()) release_memory();
  throw;
}

std::vector<Tensor> Session::run(const std::vector<Tensor>& inputs) {
  std::vector<TensorView> views;
  views.reserve(inputs.size());
  for (const Tensor& input : inputs) views.push_back(input.view());
  return run_to_new_tensors(views);
}

std::vector<Tensor> Session::run_to_new_tensors(std::span<const TensorView> inputs,
                                                StepObserver* observer) {
  std::vector<Tensor> outputs(graph().outputs.size());
  run(
      inputs,
      [&](size_t index, const TensorType& type) { return (outputs[index] = Tensor(type)).data(); },
      observer);
  return outputs;
}

Reclaimer& Session::reclaimer() { return *cache_; }

void Session::release_memory() {
  first_stage_->forget_plans();
  cache_->forget_runs();
  options_.arena->return_to_system();
  if (!options_.device) return;
  options_.device->arena->release();
  options_.device->host_arena->release();
}

}  // namespace wrenlite
