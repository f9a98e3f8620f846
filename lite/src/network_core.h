#pragma once

#include <exception>
#include <memory>
#include <mutex>

#include "dnn/core/budget.h"
#include "dnn/core/function_ref.h"
#include "lite/src/diagnostics.h"
#include "lite/src/loaded_model.h"
#include "lite/src/worker.h"

namespace wrenlite {

/// The state behind a lite::Network: when calls are legal, and on which thread runs and callbacks
/// happen. No lock is held while the caller's code runs, so callbacks can use the whole API.
class NetworkCore : public std::enable_shared_from_this<NetworkCore> {
 public:
  struct Callbacks {
    lite::StartCallback start;
    lite::FinishCallback finish;
    lite::AsyncCallback async;
  };

  static NetworkCore& of(const std::shared_ptr<lite::Network>& network);

  NetworkCore(const lite::Config& config, const lite::NetworkIO& io);
  ~NetworkCore();

  const Settings& settings() const { return model_ ? effective_ : requested_; }
  /// An Error that names `what` once a model is loaded.
  Settings& settings_to_change(std::string_view what);
  void share_working_memory(NetworkCore& source);

  /// `open` returns the graph, and may change the settings. A failure leaves the network as it was.
  void load(FunctionRef<Graph(Settings&)> open);
  void share_weights(NetworkCore& source);
  /// An Error unless a model is loaded.
  LoadedModel& model() const;

  void change_callbacks(FunctionRef<void(Callbacks&)> change);
  void set_affinity(const lite::ThreadAffinityCallback& callback);
  void set_policy(dnn::AlgorithmPolicy policy);
  Diagnostics& diagnostics();
  /// Unlike all else here, any thread may use it at any time.
  Budget& budget() const { return *budget_; }

  void forward();
  void wait();
  /// Blocks until no run is in flight, and keeps its error for wait().
  void settle() { worker_.wait(); }
  /// The same, for callers that go on to change what a run uses.
  void require_no_queued_run();
  /// The same, and starts the clock of a load or a run. Pass the result to a Budget::Scope.
  Budget* start_work();

 private:
  const std::shared_ptr<WorkingMemory>& working_memory();
  void adopt(const std::shared_ptr<const Graph>& graph, Settings settings);
  void run();
  void run_async();
  std::shared_ptr<const Callbacks> callbacks();

  const std::shared_ptr<Budget> budget_ = std::make_shared<Budget>();
  Settings requested_;
  Settings effective_;
  std::shared_ptr<WorkingMemory> memory_;
  std::shared_ptr<LoadedModel> model_;
  Diagnostics diagnostics_;
  /// Whether the caller has pinned the worker, so that runs must not happen elsewhere.
  bool has_affinity_ = false;

  std::mutex mutex_;
  // Guarded by mutex_.
  std::shared_ptr<const Callbacks> callbacks_ = std::make_shared<Callbacks>();
  std::exception_ptr error_;
  bool finish_callback_due_ = false;

  Worker worker_;
};

}  // namespace wrenlite
