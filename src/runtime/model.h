#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "dnn/core/budget.h"
#include "dnn/core/reclaimer.h"
#include "runtime/session.h"

namespace wrenlite {

/// Indices into a graph's outputs. A run gives these, in this order, and computes nothing else.
using OutputChoice = std::span<const size_t>;

/// A loaded graph with its settings and budget, which every API runs. Any number of threads can run
/// it at once. Each gets sessions and an arena of its own from a pool, and they share the weights,
/// the worker threads and the memory limit.
class Model {
  struct Slot;

 public:
  /// One thread's hold on a slot of the pool. While it lives, an allocation that meets the memory
  /// limit can evict the plans of this slot and of idle ones.
  class Lease final : Reclaimer {
   public:
    /// With `limits`, it begins a run on budget().
    explicit Lease(Model& model, const RunLimits* limits = nullptr);
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    /// It is valid until the next call.
    Session& session(OutputChoice outputs);
    Budget* budget() const;

   private:
    bool reclaim() override;

    Model& model_;
    Slot* slot_;
    Scope reclaiming_{*this};
  };

  /// Models that share the arenas in `options` must share `arena_mutex`, which must outlive them.
  /// They take turns, and each is used by one thread at a time.
  Model(std::shared_ptr<const Graph> graph, SessionOptions options, std::shared_ptr<Budget> budget,
        std::mutex* arena_mutex = nullptr);
  ~Model();
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  /// The same weights and settings, with threads, working memory and a budget of its own.
  std::shared_ptr<Model> clone() const { return clone(graph_); }
  /// The same, for a copy of the graph.
  std::shared_ptr<Model> clone(std::shared_ptr<const Graph> graph) const;

  const std::shared_ptr<const Graph>& graph() const { return graph_; }
  const SessionOptions& options() const;
  /// Its limits and its cancel() apply to all runs.
  const std::shared_ptr<Budget>& budget() const { return budget_; }

  /// As Session::run(). `memory` is given positions in `outputs`.
  void run(std::span<const TensorView> inputs, OutputChoice outputs, OutputMemory memory,
           const RunLimits& limits = {}, StepObserver* observer = nullptr,
           std::span<State> states = {});

  /// Drops the plans, so that later runs bind to this table. No run may be in progress.
  void set_kernels(const dnn::Kernels& kernels);

  /// Frees the plans and arenas that no run is using, in all models of the process.
  static void release_idle_memory();

 private:
  Slot* claim_slot();
  void count_callers() const;

  std::shared_ptr<const Graph> graph_;
  std::shared_ptr<Budget> budget_;
  std::mutex* arena_mutex_;
  /// A list that only grows, so that it can be searched without a lock.
  std::unique_ptr<Slot> slots_;
};

/// `graph` with only the chosen outputs, and only the nodes that they need.
std::shared_ptr<const Graph> with_outputs(const std::shared_ptr<const Graph>& graph,
                                          OutputChoice outputs);

}  // namespace wrenlite
