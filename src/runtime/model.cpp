#include "runtime/model.h"

#include <algorithm>
#include <atomic>
#include <list>

#include "dnn/core/platform.h"
#include "dnn/core/process.h"
#include "runtime/device_options.h"

namespace wrenlite {
namespace {

// The slots that keep their memory between runs, unless there are more cores than this.
constexpr int kSlotsKept = 8;
// The choices of outputs for which a slot keeps a session.
constexpr size_t kChoicesKept = 8;

struct LiveModels {
  platform::ProcessMutex mutex;
  std::vector<Model*> models;
};

LiveModels& live_models() {
  // Never destroyed, since the host's own static objects may hold models.
  static auto* const instance = new LiveModels;
  return *instance;
}

/// Differs in a forked child, which must neither use nor count the slots of threads that it lacks.
int claim_of_this_process() { return platform::fork_count() + 1; }

SessionOptions with_own_arenas(SessionOptions options) {
  const auto renew = [](std::shared_ptr<Arena>& arena) {
    arena = std::make_shared<Arena>(arena->sibling());
  };
  renew(options.arena);
  if (!options.device) return options;
  DeviceOptions device = *options.device;
  renew(device.arena);
  renew(device.host_arena);
  options.device = std::make_shared<const DeviceOptions>(std::move(device));
  return options;
}

}  // namespace

/// What one run needs to itself.
struct Model::Slot {
  struct Choice {
    Choice(OutputChoice chosen, const Model& model, const SessionOptions& options)
        : outputs(chosen.begin(), chosen.end()),
          session(with_outputs(model.graph_, chosen), options) {}

    std::vector<size_t> outputs;
    Session session;
  };

  Slot(SessionOptions own_options, const std::shared_ptr<Budget>& parent, bool keeps)
      : options(std::move(own_options)),
        budget(std::make_shared<Budget>(parent)),
        keeps_memory(keeps) {}
  ~Slot() { delete next.load(); }

  bool try_claim() {
    int idle = 0;
    return claim.compare_exchange_strong(idle, claim_of_this_process());
  }
  void unclaim() { claim.store(0, std::memory_order_release); }

  bool reclaim() {
    for (Choice& choice : choices) {
      if (choice.session.reclaimer().reclaim()) return true;
    }
    return false;
  }

  void release_memory() {
    for (Choice& choice : choices) choice.session.release_memory();
  }

  SessionOptions options;
  std::shared_ptr<Budget> budget;
  bool keeps_memory;
  /// The most recently used comes first.
  std::list<Choice> choices;
  /// 0 while it is idle.
  std::atomic<int> claim = 0;
  std::atomic<Slot*> next = nullptr;
};

Model::Lease::Lease(Model& model, const RunLimits* limits)
    : model_(model),
      slot_(model.arena_mutex_ != nullptr ? model.slots_.get() : model.claim_slot()) {
  if (limits != nullptr) slot_->budget->restart(*limits);
  if (model.arena_mutex_ != nullptr) model.arena_mutex_->lock();
}

Model::Lease::~Lease() {
  if (model_.arena_mutex_ != nullptr) {
    model_.arena_mutex_->unlock();
    return;
  }
  if (!slot_->keeps_memory) slot_->release_memory();
  slot_->unclaim();
  model_.count_callers();
}

Budget* Model::Lease::budget() const { return slot_->budget.get(); }

Session& Model::Lease::session(OutputChoice outputs) {
  std::list<Slot::Choice>& choices = slot_->choices;
  const auto found = std::find_if(choices.begin(), choices.end(), [&](const Slot::Choice& choice) {
    return std::equal(outputs.begin(), outputs.end(), choice.outputs.begin(), choice.outputs.end());
  });
  if (found == choices.end()) {
    choices.emplace_front(outputs, model_, slot_->options);
    if (choices.size() > kChoicesKept) choices.pop_back();
  } else if (found != choices.begin()) {
    choices.splice(choices.begin(), choices, found);
  }
  return choices.front().session;
}

bool Model::Lease::reclaim() {
  for (Slot* other = model_.slots_.get(); other != nullptr; other = other->next) {
    if (other == slot_ || !other->try_claim()) continue;
    const bool has_freed = other->reclaim();
    other->unclaim();
    if (has_freed) return true;
  }
  return slot_->reclaim();
}

Model::Model(std::shared_ptr<const Graph> graph, SessionOptions options,
             std::shared_ptr<Budget> budget, std::mutex* arena_mutex)
    : graph_(std::move(graph)),
      budget_(std::move(budget)),
      arena_mutex_(arena_mutex),
      slots_(std::make_unique<Slot>(std::move(options), budget_, true)) {
  LiveModels& live = live_models();
  const std::lock_guard lock(live.mutex);
  live.models.push_back(this);
}

Model::~Model() {
  LiveModels& live = live_models();
  const std::lock_guard lock(live.mutex);
  std::erase(live.models, this);
}

std::shared_ptr<Model> Model::clone(std::shared_ptr<const Graph> graph) const {
  SessionOptions own = with_own_arenas(options());
  own.pool = std::make_shared<dnn::ThreadPool>(own.pool->threads());
  auto budget = std::make_shared<Budget>();
  budget->copy_settings(*budget_);
  return std::make_shared<Model>(std::move(graph), std::move(own), std::move(budget));
}

const SessionOptions& Model::options() const { return slots_->options; }

Model::Slot* Model::claim_slot() {
  Slot* slot = slots_.get();
  for (int count = 1; !slot->try_claim(); ++count, slot = slot->next) {
    if (slot->next != nullptr) continue;
    const bool keeps_memory = count < std::max(kSlotsKept, platform::allowed_cores());
    auto* added = new Slot(with_own_arenas(options()), budget_, keeps_memory);
    if (Slot* none = nullptr; !slot->next.compare_exchange_strong(none, added)) delete added;
  }
  count_callers();
  return slot;
}

void Model::count_callers() const {
  dnn::ThreadPool& pool = *options().pool;
  if (pool.threads() == 1) return;
  int callers = 0;
  for (const Slot* slot = slots_.get(); slot != nullptr; slot = slot->next) {
    if (slot->claim == claim_of_this_process()) ++callers;
  }
  pool.set_callers(callers);
}

void Model::run(std::span<const TensorView> inputs, OutputChoice outputs, OutputMemory memory,
                const RunLimits& limits, StepObserver* observer, std::span<State> states) {
  Lease lease(*this, &limits);
  const Budget::Scope scope(lease.budget());
  with_default_kind(ErrorKind::bad_input,
                    [&] { lease.session(outputs).run(inputs, memory, observer, states); });
}

void Model::set_kernels(const dnn::Kernels& kernels) {
  const Lease lease(*this);
  for (Slot* slot = slots_.get(); slot != nullptr; slot = slot->next) {
    slot->choices.clear();
    slot->options.kernels = &kernels;
  }
}

void Model::release_idle_memory() {
  LiveModels& live = live_models();
  const std::lock_guard lock(live.mutex);
  for (Model* model : live.models) {
    std::unique_lock<std::mutex> turn;
    if (model->arena_mutex_ != nullptr) {
      turn = std::unique_lock(*model->arena_mutex_, std::try_to_lock);
      if (!turn) continue;
    }
    for (Slot* slot = model->slots_.get(); slot != nullptr; slot = slot->next) {
      if (!slot->try_claim()) continue;
      slot->release_memory();
      slot->unclaim();
    }
  }
}

std::shared_ptr<const Graph> with_outputs(const std::shared_ptr<const Graph>& graph,
                                          OutputChoice outputs) {
  const size_t count = graph->outputs.size();
  bool is_all = outputs.size() == count;
  for (size_t i = 0; i < outputs.size(); ++i) {
    require(outputs[i] < count, "there is no output {}: the model has {}", outputs[i], count);
    is_all = is_all && outputs[i] == i;
  }
  if (is_all) return graph;
  auto pruned = std::make_shared<Graph>(*graph);
  pruned->outputs.clear();
  for (const size_t index : outputs) pruned->outputs.push_back(graph->outputs[index]);
  pruned->remove_dead_code();
  return pruned;
}

}  // namespace wrenlite
