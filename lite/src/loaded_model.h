#pragma once

#include <memory>

#include "lite/src/io_tensors.h"
#include "lite/src/network_memory.h"
#include "lite/src/settings.h"
#include "runtime/model.h"

namespace wrenlite {

/// What a network gains by loading: a Model, and MegEngine Lite's tensors for it.
class LoadedModel {
 public:
  /// `earlier` is what the network had loaded before, if anything.
  LoadedModel(const std::shared_ptr<const Graph>& graph, const Settings& settings,
              std::shared_ptr<WorkingMemory> memory, std::shared_ptr<Budget> budget,
              const LoadedModel* earlier);

  Model& engine() { return model_; }
  /// With all of the model's outputs, even if the network computes only some.
  const std::shared_ptr<const Graph>& graph() const { return model_.graph(); }
  dnn::ThreadPool& pool() const { return *model_.options().pool; }
  IoTensors& tensors() { return tensors_; }
  const lite::TensorsByName& inputs_by_name() const { return inputs_by_name_; }
  const lite::TensorsByName& outputs_by_name() const { return outputs_by_name_; }

  /// Holds the inputs and plans for them, so that wrong ones are refused before a run starts.
  void prepare();
  /// Runs on the inputs that prepare() held.
  void run(StepObserver* observer);
  /// Runs on the present inputs in another arena, and leaves the output tensors as they are.
  std::vector<Tensor> rehearse(std::shared_ptr<Arena> arena, StepObserver& observer);

 private:
  std::shared_ptr<WorkingMemory> memory_;
  Model model_;
  std::vector<size_t> wanted_outputs_;
  IoTensors tensors_;
  lite::TensorsByName inputs_by_name_;
  lite::TensorsByName outputs_by_name_;
};

}  // namespace wrenlite
