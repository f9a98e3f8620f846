#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/graph.h"
#include "runtime/observer.h"
#include "runtime/options.h"
#include "runtime/state.h"

namespace wrenlite {

class PlanCache;
class RandomStates;
class Reclaimer;
class Stage;

/// Runs a graph, planning again whenever its inputs change shape. Any number of sessions can share
/// one graph and its packed weights; each is used by one thread at a time.
class Session {
 public:
  using OutputMemory = wrenlite::OutputMemory;

  Session(std::shared_ptr<const Graph> graph, SessionOptions options);
  ~Session();

  const Graph& graph() const;

  /// The outputs' types for these inputs, without running; empty where one depends on data.
  std::vector<std::optional<TensorType>> infer_outputs(std::span<const TensorType> inputs) const;

  /// Does the planning that run() would start with, and so finds inputs of a wrong type or shape.
  void prepare(std::span<const TensorView> inputs);

  /// Inputs are in the graph's order, at any alignment. Outputs may overlap them. For the ports
  /// that name one of `states`, it takes the place of the input and receives the output.
  void run(std::span<const TensorView> inputs, OutputMemory outputs,
           StepObserver* observer = nullptr, std::span<State> states = {});
  /// The same, into new tensors.
  std::vector<Tensor> run_to_new_tensors(std::span<const TensorView> inputs,
                                         StepObserver* observer = nullptr);
  std::vector<Tensor> run(const std::vector<Tensor>& inputs);

  /// Frees the plans and the arena. The next run makes them again.
  void release_memory();
  /// Evicts plans to make room. run() installs it for its thread, and so does a Model::Lease.
  Reclaimer& reclaimer();

 private:
  SessionOptions options_;
  std::unique_ptr<RandomStates> random_states_;
  std::unique_ptr<PlanCache> cache_;
  std::unique_ptr<Stage> first_stage_;
};

}  // namespace wrenlite
