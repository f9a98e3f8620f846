#include "lite/src/loaded_model.h"

#include <algorithm>

namespace wrenlite {
namespace {

std::vector<size_t> wanted_outputs(const Graph& graph, const Settings& settings) {
  const std::vector<lite::IO>& listed = settings.io.outputs;
  const bool wants_all = !settings.only_configured_outputs || listed.empty();
  std::vector<size_t> wanted;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const auto names_it = [&](const lite::IO& io) { return io.name == graph.outputs[i].name; };
    if (wants_all || std::any_of(listed.begin(), listed.end(), names_it)) wanted.push_back(i);
  }
  return wanted;
}

lite::TensorsByName by_name(const std::vector<IoTensor>& all) {
  lite::TensorsByName result;
  for (const IoTensor& each : all) result.try_emplace(each.io.name, each.io, each.tensor);
  return result;
}

void refresh_tensors(lite::TensorsByName& tensors, const std::vector<IoTensor>& all) {
  // Backwards, so that the first of several with one name wins.
  for (size_t i = all.size(); i-- > 0;) tensors.at(all[i].io.name).second = all[i].tensor;
}

}  // namespace

LoadedModel::LoadedModel(const std::shared_ptr<const Graph>& graph, const Settings& settings,
                         std::shared_ptr<WorkingMemory> memory, std::shared_ptr<Budget> budget,
                         const LoadedModel* earlier)
    : memory_(std::move(memory)),
      model_(graph,
             session_options(*graph, settings, *memory_,
                             earlier != nullptr ? earlier->model_.options().pool : nullptr),
             std::move(budget), &memory_->mutex),
      wanted_outputs_(wanted_outputs(*graph, settings)),
      tensors_(Model::Lease(model_).session(wanted_outputs_), settings),
      inputs_by_name_(by_name(tensors_.inputs())),
      outputs_by_name_(by_name(tensors_.outputs())) {
  if (earlier == nullptr) return;
  // This comes last and allocates nothing, so a load that fails leaves the caller's tensors alone.
  tensors_.take_over_tensors(earlier->tensors_);
  refresh_tensors(inputs_by_name_, tensors_.inputs());
  refresh_tensors(outputs_by_name_, tensors_.outputs());
}

void LoadedModel::prepare() {
  Model::Lease(model_).session(wanted_outputs_).prepare(tensors_.hold_inputs());
}

void LoadedModel::run(StepObserver* observer) {
  tensors_.run(Model::Lease(model_).session(wanted_outputs_), observer);
}

std::vector<Tensor> LoadedModel::rehearse(std::shared_ptr<Arena> arena, StepObserver& observer) {
  SessionOptions options = model_.options();
  options.arena = std::move(arena);
  return Session(with_outputs(graph(), wanted_outputs_), std::move(options))
      .run_to_new_tensors(tensors_.hold_inputs(), &observer);
}

}  // namespace wrenlite
