#pragma once

#include <memory>
#include <mutex>

#include "lite/src/placement.h"
#include "lite/src/ports.h"
#include "lite/src/settings.h"
#include "runtime/session.h"

namespace wrenlite {

/// What a network gains by loading: the graph, a session for it, its threads and its tensors.
class LoadedModel {
 public:
  /// `earlier` is what the network had loaded before, if anything.
  LoadedModel(std::shared_ptr<const Graph> graph, const Settings& settings,
              std::shared_ptr<WorkingMemory> memory, const LoadedModel* earlier);
  ~LoadedModel();

  /// Frees the plans and arena of each model of the process that is not running.
  static void release_idle_memory();

  /// With all of the model's outputs, even if the session computes only some.
  const std::shared_ptr<const Graph>& graph() const { return graph_; }
  dnn::ThreadPool& pool() const { return *options_.pool; }
  Ports& ports() { return ports_; }
  const lite::TensorsByName& inputs_by_name() const { return inputs_by_name_; }
  const lite::TensorsByName& outputs_by_name() const { return outputs_by_name_; }

  /// Drops the plans, so that the next run chooses its algorithms anew.
  void set_policy(dnn::AlgorithmPolicy policy);
  /// Holds the inputs and plans for them, so that wrong ones are refused before a run starts.
  void prepare();
  /// Runs on the inputs that the ports hold.
  void run(StepObserver* observer);
  /// Runs on host memory, and leaves the ports as they are.
  void run_on(std::span<const TensorView> inputs, OutputMemory outputs, StepObserver* observer);
  /// Runs on the present inputs in another arena, and leaves the ports' outputs as they are.
  std::vector<Tensor> rehearse(std::shared_ptr<Arena> arena, StepObserver& observer);

 private:
  std::shared_ptr<const Graph> graph_;
  std::shared_ptr<WorkingMemory> memory_;
  dnn::Precision cpu_precision_;
  SessionOptions options_;
  std::shared_ptr<const Graph> wanted_graph_;
  std::unique_ptr<Session> session_;
  Ports ports_;
  lite::TensorsByName inputs_by_name_;
  lite::TensorsByName outputs_by_name_;
};

}  // namespace wrenlite
