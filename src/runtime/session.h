#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "dnn/core/kernels.h"
#include "graph/graph.h"
#include "runtime/arena.h"
#include "runtime/observer.h"

namespace wrenlite {

struct SessionOptions {
  /// The device and instruction set. The table must outlive the session.
  const dnn::Kernels* kernels = nullptr;
  std::shared_ptr<dnn::ThreadPool> pool = std::make_shared<dnn::ThreadPool>();
  std::shared_ptr<Arena> arena = std::make_shared<Arena>();
  /// Whether plans get passes::optimize_plan().
  bool optimize = true;
};

/// Runs a graph, planning again whenever its inputs change shape. Any number of sessions can share
/// one graph and its packed weights; each is used by one thread at a time.
class Session {
 public:
  /// Returns the memory for an output, at any alignment. It is called once per output and run, as
  /// soon as the types are known, and may throw.
  using OutputMemory = FunctionRef<void*(size_t index, const TensorType& type)>;

  Session(std::shared_ptr<const Graph> graph, SessionOptions options);
  ~Session();

  const Graph& graph() const;

  /// The outputs' types for these inputs, without running; empty where one depends on data.
  std::vector<std::optional<TensorType>> infer_outputs(std::span<const TensorType> inputs) const;

  /// Inputs are in the graph's order, at any alignment. Outputs may overlap them.
  void run(std::span<const TensorView> inputs, OutputMemory outputs,
           StepObserver* observer = nullptr);
  /// The same, into new tensors.
  std::vector<Tensor> run(const std::vector<Tensor>& inputs);

  /// Frees the plans and the arena. The next run makes them again.
  void release_memory();

 private:
  class Stage;

  SessionOptions options_;
  std::unique_ptr<Stage> first_stage_;
};

}  // namespace wrenlite
