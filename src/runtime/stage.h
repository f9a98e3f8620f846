#pragma once

#include <list>

#include "dnn/core/budget.h"
#include "graph/specialize.h"
#include "runtime/options.h"
#include "runtime/plan.h"
#include "runtime/plan_cache.h"
#include "runtime/random_states.h"

namespace wrenlite {

/// Whether the thread's Budget has refused memory in this load or run.
bool met_memory_limit();

/// As specialize(), but it first checks the inputs against what the graph declares.
Specialization specialize_checked(const Graph& graph, std::span<const TensorView> inputs,
                                  const dnn::Kernels& kernels, InferenceCache* cache = nullptr);

/// A graph and its recent plans. A plan covers as much of the graph as has known shapes; the rest
/// is a stage of its own, which is planned when the data that it waits for has been computed.
class Stage {
 public:
  struct Run {
    const SessionOptions& options;
    RandomStates& random_states;
    PlanCache& cache;
    OutputMemory outputs;
    StepObserver* observer = nullptr;
    Plan::Numbering numbering;
  };

  explicit Stage(std::shared_ptr<const Graph> graph, int depth = 0);
  ~Stage();

  const Graph& graph() const { return *graph_; }
  void forget_plans();
  void prepare(std::span<const TensorView> inputs, const Run& run) { entry_for(inputs, run); }
  void run(std::span<const TensorView> inputs, Run& run);

  /// The plan of the last run, if it covers the whole graph and holds whatever the elements of the
  /// first `varying` inputs are. `pin` then keeps it from being evicted, and must end before the
  /// next call of run().
  Plan* repeatable_plan(size_t varying, std::optional<PlanCache::Pin>& pin);

 private:
  struct Entry;

  Entry& entry_for(std::span<const TensorView> inputs, const Run& run);
  /// The inputs as planning may see them: without the elements of those on a device.
  std::span<const TensorView> readable(std::span<const TensorView> inputs,
                                       const DeviceOptions& device);
  void add_entry(std::span<const TensorView> inputs, const Run& run);

  std::shared_ptr<const Graph> graph_;
  int depth_;
  /// Each stage holds all that follows it, so a chain of them can be far larger than the model.
  Charge graph_bytes_;
  /// The most recently used comes first.
  std::list<Entry> entries_;
  /// Made for the second plan, so that a model of fixed shapes pays nothing for it.
  std::shared_ptr<InferenceCache> inference_cache_;
  std::vector<TensorView> readable_inputs_;
};

}  // namespace wrenlite
