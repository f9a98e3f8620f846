#include "lite/src/network_core.h"

#include <utility>

#include "lite/src/log.h"
#include "lite/src/open_model.h"

namespace wrenlite {
namespace {

void require_async_allowed(bool async, bool inplace) {
  require(!async || !inplace, "a network in inplace mode cannot have an asynchronous callback");
}

/// What `body` throws, or null.
template <class Body>
std::exception_ptr caught(const Body& body) {
  try {
    body();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

void log_unheard(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& exception) {
    log(ERROR, "a run failed, and nothing waited for it: {}", exception.what());
  } catch (...) {
    log(ERROR, "a run failed, and nothing waited for it");
  }
}

}  // namespace

NetworkCore& NetworkCore::of(const std::shared_ptr<lite::Network>& network) {
  require(network != nullptr, "the network is null");
  return *network->core_;
}

NetworkCore::NetworkCore(const lite::Config& config, const lite::NetworkIO& io)
    : requested_{.config = config, .io = io} {}

NetworkCore::~NetworkCore() {
  if (error_) log_unheard(error_);
}

Settings& NetworkCore::settings_to_change(std::string_view what) {
  require(!model_, "{} must be set before the model is loaded", what);
  return requested_;
}

void NetworkCore::share_working_memory(NetworkCore& source) {
  settings_to_change("shared run-time memory");
  memory_ = source.working_memory();
}

const std::shared_ptr<WorkingMemory>& NetworkCore::working_memory() {
  if (!memory_) memory_ = std::make_shared<WorkingMemory>(requested_.allocator);
  return memory_;
}

Budget* NetworkCore::start_work() {
  require_no_queued_run();
  budget_->restart();
  return budget_.get();
}

void NetworkCore::load(FunctionRef<Graph(Settings&)> open) {
  const Budget::Scope scope(start_work());
  Settings settings = requested_;
  const std::shared_ptr<const Graph> graph = load_graph(open, settings);
  adopt(graph, std::move(settings));
}

void NetworkCore::share_weights(NetworkCore& source) {
  require(source.model_ != nullptr, "the network to share weights with has no model loaded");
  const Budget::Scope scope(start_work());
  Settings settings = requested_;
  settings.extra_info = source.effective_.extra_info;
  check_settings(settings);
  adopt(source.model_->graph(), std::move(settings));
}

void NetworkCore::adopt(const std::shared_ptr<const Graph>& graph, Settings settings) {
  require_no_queued_run();
  require_async_allowed(callbacks()->async != nullptr, settings.inplace);
  model_ = std::make_shared<LoadedModel>(graph, settings, working_memory(), budget_, model_.get());
  effective_ = std::move(settings);
}

LoadedModel& NetworkCore::model() const {
  require(model_ != nullptr, "the network has no model loaded");
  require(!worker_.lost_a_job(),
          "the network was running when this process was forked, so it can only be destroyed");
  return *model_;
}

std::shared_ptr<const NetworkCore::Callbacks> NetworkCore::callbacks() {
  const std::lock_guard lock(mutex_);
  return callbacks_;
}

void NetworkCore::change_callbacks(FunctionRef<void(Callbacks&)> change) {
  auto changed = std::make_shared<Callbacks>(*callbacks());
  change(*changed);
  require_async_allowed(changed->async != nullptr, settings().inplace);
  const std::lock_guard lock(mutex_);
  callbacks_ = std::move(changed);
}

void NetworkCore::set_affinity(const lite::ThreadAffinityCallback& callback) {
  require(callback != nullptr, "the callback is null");
  dnn::ThreadPool& pool = model().pool();
  require_no_queued_run();
  std::vector<std::exception_ptr> errors(pool.threads());
  const auto visit_threads = [&] {
    pool.on_each_thread([&](int thread) { errors[thread] = caught([&] { callback(thread); }); });
  };
  if (effective_.inplace || worker_.is_current_thread()) {
    visit_threads();
  } else {
    worker_.submit(visit_threads, /*any_thread=*/false);
    worker_.wait();
  }
  has_affinity_ = true;
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void NetworkCore::set_policy(dnn::AlgorithmPolicy policy) {
  require_no_queued_run();
  requested_.policy = policy;
  if (std::exchange(effective_.policy, policy) == policy || !model_) return;
  model_->engine().set_kernels(kernels_for(effective_));
}

Diagnostics& NetworkCore::diagnostics() {
  require_no_queued_run();
  return diagnostics_;
}

void NetworkCore::require_no_queued_run() {
  worker_.wait();
  // A job can still be queued only if this is a callback on the worker, where wait() does not
  // block.
  require(!worker_.has_queued_job(), "this callback has already started another run");
}

void NetworkCore::forward() {
  const std::shared_ptr<const Callbacks> callbacks = this->callbacks();
  model();
  if (callbacks->start) {
    require_no_queued_run();
    callbacks->start(std::shared_ptr(model_)->inputs_by_name());
  }
  const Budget::Scope scope(start_work());
  {
    const std::lock_guard lock(mutex_);
    if (error_) log_unheard(std::exchange(error_, nullptr));
    finish_callback_due_ = false;
  }
  model_->prepare();

  if (callbacks->async) {
    // The job owns the network, because a callback may destroy it.
    worker_.submit([self = shared_from_this()] { self->run_async(); }, /*any_thread=*/false);
  } else if (!effective_.inplace) {
    worker_.submit([this] { run(); }, /*any_thread=*/!has_affinity_);
  } else {
    run();
    const std::lock_guard lock(mutex_);
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }
}

void NetworkCore::run() {
  const Budget::Scope scope(budget_.get());
  const auto run_model = [&](StepObserver* observer) { model_->run(observer); };
  const std::exception_ptr error = caught([&] { diagnostics_.run(run_model); });
  const std::lock_guard lock(mutex_);
  error_ = error;
  finish_callback_due_ = !error;
}

void NetworkCore::run_async() {
  run();
  std::unique_lock lock(mutex_);
  const bool succeeded = std::exchange(finish_callback_due_, false);
  const std::shared_ptr<const Callbacks> callbacks = callbacks_;
  lock.unlock();

  const std::shared_ptr<LoadedModel> model = model_;
  const std::exception_ptr error = caught([&] {
    if (!succeeded) model->tensors().invalidate_outputs();
    if (callbacks->async) callbacks->async();
    if (succeeded && callbacks->finish) callbacks->finish(model->outputs_by_name());
  });
  lock.lock();
  if (error) error_ = error;
}

void NetworkCore::wait() {
  model();
  worker_.wait();
  std::unique_lock lock(mutex_);
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  if (!std::exchange(finish_callback_due_, false) || !callbacks_->finish) return;
  const std::shared_ptr<const Callbacks> callbacks = callbacks_;
  lock.unlock();
  callbacks->finish(std::shared_ptr(model_)->outputs_by_name());
}

}  // namespace wrenlite
