#include "lite/src/loaded_model.h"

#include <algorithm>
#include <set>

#include "dnn/core/process.h"
#include "dnn/core/reclaimer.h"
#include "dnn/cpu/isa.h"

namespace wrenlite {
namespace {

struct LiveModels {
  platform::ProcessMutex mutex;
  std::set<LoadedModel*> models;
};

LiveModels& live_models() {
  // Never destroyed, since the host's own static objects may hold networks.
  static auto* const instance = new LiveModels;
  return *instance;
}

std::shared_ptr<const Graph> with_wanted_outputs(const std::shared_ptr<const Graph>& graph,
                                                 const Settings& settings) {
  const std::vector<lite::IO>& wanted = settings.io.outputs;
  if (!settings.only_configured_outputs || wanted.empty()) return graph;
  auto pruned = std::make_shared<Graph>(*graph);
  std::erase_if(pruned->outputs, [&](const Port& port) {
    return std::none_of(wanted.begin(), wanted.end(),
                        [&](const lite::IO& io) { return io.name == port.name; });
  });
  pruned->remove_dead_code();
  return pruned;
}

lite::TensorsByName by_name(const std::vector<Ports::Port>& ports) {
  lite::TensorsByName result;
  for (const Ports::Port& port : ports) result.try_emplace(port.io.name, port.io, port.tensor);
  return result;
}

void refresh_tensors(lite::TensorsByName& tensors, const std::vector<Ports::Port>& ports) {
  // Of ports with one name, the first counts.
  for (size_t i = ports.size(); i-- > 0;) tensors.at(ports[i].io.name).second = ports[i].tensor;
}

}  // namespace

LoadedModel::LoadedModel(std::shared_ptr<const Graph> graph, const Settings& settings,
                         std::shared_ptr<WorkingMemory> memory, const LoadedModel* earlier)
    : graph_(std::move(graph)),
      memory_(std::move(memory)),
      cpu_precision_(settings.on_gpu() ? dnn::Precision::float32 : settings.precision),
      options_{.kernels = &dnn::cpu_kernels(settings.policy, cpu_precision_),
               // Threads that the caller has pinned stay pinned.
               .pool = earlier != nullptr && earlier->pool().threads() == settings.threads
                           ? earlier->options_.pool
                           : std::make_shared<dnn::ThreadPool>(settings.threads),
               .arena = settings.on_gpu() ? std::make_shared<Arena>() : memory_->arena(settings),
               .optimize = settings.optimize(),
               .device = device_options(*graph_, settings, *memory_)},
      wanted_graph_(with_wanted_outputs(graph_, settings)),
      session_(std::make_unique<Session>(wanted_graph_, options_)),
      ports_(*session_, settings) {
  inputs_by_name_ = by_name(ports_.inputs());
  outputs_by_name_ = by_name(ports_.outputs());
  const std::lock_guard lock(live_models().mutex);
  live_models().models.insert(this);
  if (earlier == nullptr) return;
  // This comes last and allocates nothing, so a load that fails leaves the caller's tensors alone.
  ports_.take_over_tensors(earlier->ports_);
  refresh_tensors(inputs_by_name_, ports_.inputs());
  refresh_tensors(outputs_by_name_, ports_.outputs());
}

LoadedModel::~LoadedModel() {
  const std::lock_guard lock(live_models().mutex);
  live_models().models.erase(this);
}

void LoadedModel::release_idle_memory() {
  const std::lock_guard lock(live_models().mutex);
  for (LoadedModel* model : live_models().models) {
    const std::unique_lock turn(model->memory_->mutex, std::try_to_lock);
    if (turn) model->session_->release_memory();
  }
}

void LoadedModel::set_policy(dnn::AlgorithmPolicy policy) {
  const std::lock_guard turn(memory_->mutex);
  options_.kernels = &dnn::cpu_kernels(policy, cpu_precision_);
  session_ = std::make_unique<Session>(wanted_graph_, options_);
}

void LoadedModel::prepare() {
  const std::lock_guard turn(memory_->mutex);
  // Both planning and the copies of strided inputs may need the memory of cached plans.
  const Reclaimer::Scope reclaiming(session_->reclaimer());
  session_->prepare(ports_.hold_inputs());
}

void LoadedModel::run(StepObserver* observer) {
  const std::lock_guard turn(memory_->mutex);
  ports_.run(*session_, observer);
}

void LoadedModel::run_on(std::span<const TensorView> inputs, OutputMemory outputs,
                         StepObserver* observer) {
  const std::lock_guard turn(memory_->mutex);
  session_->run(inputs, outputs, observer);
}

std::vector<Tensor> LoadedModel::rehearse(std::shared_ptr<Arena> arena, StepObserver& observer) {
  SessionOptions options = options_;
  options.arena = std::move(arena);
  Session session(wanted_graph_, options);
  std::vector<Tensor> outputs(ports_.outputs().size());
  session.run(
      ports_.hold_inputs(),
      [&](size_t index, const TensorType& type) { return (outputs[index] = Tensor(type)).data(); },
      &observer);
  return outputs;
}

}  // namespace wrenlite
