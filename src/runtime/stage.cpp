#include "runtime/stage.h"

#include <algorithm>
#include <array>

#include "dnn/core/selection.h"
#include "graph/can_refit.h"
#include "graph/fold_cache.h"
#include "ops/control/loop.h"
#include "passes/guard_rewrites.h"
#include "passes/passes.h"
#include "runtime/check_inputs.h"
#include "runtime/loop_kernel.h"
#include "runtime/stage_entry.h"

namespace wrenlite {
namespace {

// Each stage nests in the one before it.
constexpr int kMaxStages = 1000;
// Past the recent plans, a stage keeps those whose shapes have come back, and the last of each
// lineage: a chat's prompts and tokens have one each, and the tokens' would push out the other.
constexpr size_t kMostEntries = 64;
// A larger plan is copied only for a shape that has come back.
constexpr size_t kMostNodesToCopy = 64;
// Each costs a run of its shape program when no plan suits.
constexpr size_t kMostLineages = PlanCache::kPlansKept;

/// Tells apart the inputs that need plans of their own, nearly always.
uint64_t hash_of_inputs(const ShapeProgram& program, size_t count) {
  constexpr int64_t kMostBytes = 64;
  uint64_t hash = 0;
  const auto mix = [&](const void* data, size_t bytes) {
    hash = hash * 31 + std::hash<std::string_view>()({static_cast<const char*>(data), bytes});
  };
  for (size_t i = 0; i < count; ++i) {
    const auto& [type, constant, version] = program.input(i);
    mix(type.shape.begin(), type.shape.rank() * sizeof(int64_t));
    if (constant) mix(constant.data(), std::min(type.bytes(), kMostBytes));
  }
  return hash;
}

dnn::Kernel bind_node(const Operator& op, NodeOperands operands, const Stage::Run& run, int depth) {
  // Kernels make tables in proportion to their operands, long before the arena is asked for.
  for (size_t i = 0; i < operands.output_count(); ++i) {
    if (!operands.is_dynamic_output(i)) require_room_for(operands.output(i).bytes());
  }
  if (const auto* loop = op.has_subgraphs() ? op.as<ops::Loop>() : nullptr)
    return bind_loop(*loop, operands, run, depth + 1);
  return op.bind({std::move(operands), *run.options.kernels, run.options.pool->threads(),
                  op.is_random() ? &run.random_states.of(op) : nullptr});
}

}  // namespace

bool met_memory_limit() { return Budget::current() && Budget::current()->ran_out_of_memory(); }

Stage::Stage(std::shared_ptr<const Graph> graph, int depth)
    : graph_(std::move(graph)),
      depth_(depth),
      graph_bytes_(graph_->values.size() * sizeof(Value) + graph_->nodes.size() * sizeof(Node)),
      has_states_(std::ranges::any_of(graph_->inputs,
                                      [](const Port& port) { return port.state.has_value(); })),
      expects_changes_(std::ranges::any_of(
          graph_->inputs, [](const Port& port) { return port.declared.has_open_length(); })) {
  require(depth < kMaxStages, "more than {} shapes in a row depend on data", kMaxStages);
}

Stage::~Stage() = default;

void Stage::forget_plans() {
  entries_.clear();
  folds_.reset();
}

void Stage::prepare(std::span<const TensorView> inputs, const Run& run) { entry_for(inputs, run); }

void Stage::run(std::span<const TensorView> inputs, Run& run) {
  Entry& entry = entry_for(inputs, run);
  const PlanCache::Pin pin(entry);
  entry.run(inputs, run);
}

Plan* Stage::repeatable_plan(size_t varying, std::optional<PlanCache::Pin>& pin) {
  Entry& entry = entries_.front();
  for (size_t i = 0; i < varying; ++i) {
    if (entry.assumes_elements_of(i)) return nullptr;
  }
  if (entry.lineage()->next) return nullptr;
  pin.emplace(entry);
  return &entry.plan();
}

std::span<const TensorView> Stage::readable(std::span<const TensorView> inputs, const Run& run) {
  // What one stage hands to the next is in host memory.
  const bool may_be_on_device = run.options.device && depth_ == 0;
  if ((!has_states_ && !may_be_on_device) || inputs.size() != graph_->inputs.size()) return inputs;
  readable_inputs_.assign(inputs.begin(), inputs.end());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const auto& state = graph_->inputs[i].state)
      readable_inputs_[i] = run.states[*state].view();
  }
  if (!may_be_on_device) return readable_inputs_;
  for (const size_t index : run.options.device->device_inputs) {
    if (index < inputs.size()) readable_inputs_[index].data = nullptr;
  }
  return readable_inputs_;
}

Stage::Entry& Stage::entry_for(std::span<const TensorView> inputs, const Run& run) {
  const std::span<const TensorView> seen = readable(inputs, run);
  const auto found = std::find_if(entries_.begin(), entries_.end(),
                                  [&](const Entry& entry) { return entry.suits(seen); });
  if (found != entries_.end()) {
    found->is_wanted_again = true;
    entries_.splice(entries_.begin(), entries_, found);
    return entries_.front();
  }
  run.cache.trim();
  if (!kCanRefit || !refit_entry(seen, run)) {
    // Inference may have to read a state's elements.
    for (const Port& port : graph_->inputs) {
      State* state = port.state ? &run.states[*port.state] : nullptr;
      if (state != nullptr && state->device() == nullptr)
        state->arrange(row_major(state->type().shape.rank()));
    }
    add_entry(readable(inputs, run), run);
  }
  drop_old_entries();
  return entries_.front();
}

bool Stage::refit_entry(std::span<const TensorView> inputs, const Run& run) {
  // Listed first, because any allocation may evict entries.
  std::array<std::shared_ptr<Lineage>, kMostLineages> lineages;
  auto end = lineages.begin();
  for (const Entry& entry : entries_) {
    if (end != lineages.end() && entry.lineage()->program &&
        std::find(lineages.begin(), end, entry.lineage()) == end)
      *end++ = entry.lineage();
  }
  if (end == lineages.begin() || inputs.size() != graph_->inputs.size()) return false;
  for (size_t i = 0; i < inputs.size(); ++i) check_elements(graph_->inputs[i], inputs[i]);
  const MemoryPool::Scope pooling(run.cache.memory_pool());
  return std::any_of(lineages.begin(), end, [&](const std::shared_ptr<Lineage>& lineage) {
    return lineage->program->run(inputs, *run.options.kernels) && refit_entry(lineage, inputs, run);
  });
}

/// The entry to refit in place, or the end if a copy should be added.
std::list<Stage::Entry>::iterator Stage::spare_entry(const Lineage& lineage, bool has_come_back,
                                                     const PlanCache& cache) {
  const bool is_small = entries_.front().plan().graph().nodes.size() <= kMostNodesToCopy;
  if (entries_.size() < PlanCache::kPlansKept && (is_small || has_come_back)) return entries_.end();
  if (has_come_back && entries_.size() < kMostEntries && cache.has_room()) return entries_.end();
  auto oldest = entries_.end();
  int related = 0;
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (entry->lineage().get() != &lineage) continue;
    // So a decoder, whose shapes never come back, keeps refitting one plan.
    if (!entry->is_wanted_again) return entry;
    oldest = ++related > 1 ? entry : oldest;
  }
  return oldest;
}

bool Stage::refit_entry(const std::shared_ptr<Lineage>& lineage, std::span<const TensorView> inputs,
                        const Run& run) {
  const auto newest = std::ranges::find(entries_, lineage, &Entry::lineage);
  if (newest == entries_.end()) return false;
  const uint64_t hash = hash_of_inputs(*lineage->program, inputs.size());
  const bool has_come_back = std::ranges::find(recent_misses_, hash) != recent_misses_.end();
  recent_misses_.reserve(kMostEntries);
  if (recent_misses_.size() == kMostEntries) recent_misses_.erase(recent_misses_.begin());
  recent_misses_.push_back(hash);

  // In a list of its own until it is complete, and pinned so that nothing looks for it meanwhile.
  std::list<Entry> made;
  if (const auto spare = spare_entry(*lineage, has_come_back, run.cache); spare != entries_.end()) {
    made.splice(made.begin(), entries_, spare);
  } else {
    made.emplace_back(*this, run.cache, lineage, std::make_unique<Plan>(newest->plan()));
  }
  Entry& entry = made.front();
  entry.is_wanted_again = has_come_back && run.cache.has_room();
  const PlanCache::Pin pin(entry);
  const auto binder = [&](const Operator& op, NodeOperands operands) {
    return bind_node(op, std::move(operands), run, depth_);
  };
  if (!entry.plan().refit(*lineage->program, binder)) return false;
  entry.take_inputs(inputs, [&](size_t index) { return lineage->program->input(index).constant; });
  entries_.splice(entries_.begin(), made);
  return true;
}

void Stage::add_entry(std::span<const TensorView> inputs, const Run& run) {
  const bool for_cpu = !run.options.device;
  if (!entries_.empty()) expects_changes_ = true;
  if (kCanRefit && expects_changes_ && !folds_) folds_ = std::make_shared<FoldCache>();
  // The copy outlives an eviction, which any allocation can cause.
  const std::shared_ptr<FoldCache> folds = folds_;
  const bool traces = kCanRefit && expects_changes_ && for_cpu;
  if (kCanRefit) separate_input_classes(inputs);
  SpecializeOptions how{.folds = folds.get(), .is_for_plan = true};
  if (!for_cpu && depth_ == 0) how.device_inputs = run.options.device->device_inputs;
  if (traces) how.input_classes = &input_classes_;
  Specialization parts = specialize_checked(*graph_, inputs, *run.options.kernels, how);
  parts.now.is_read_on = parts.later || depth_ > 0;
  if (run.options.optimize) {
    const Graph before = traces ? parts.now : Graph();
    passes::optimize_plan(parts.now, for_cpu);
    if (traces && !passes::guard_rewrites(before, parts.now, *parts.program)) parts.program.reset();
  }

  const auto lineage = std::make_shared<Lineage>(run.cache);
  lineage->share.resize((parts.later ? run.cache.bytes_of(*parts.later) : 0) +
                        (kCanRefit && parts.program ? parts.program->held_bytes() : 0));
  lineage->program = std::move(parts.program);
  lineage->forwarded_inputs = std::move(parts.forwarded_inputs);
  if (parts.later) {
    lineage->next =
        std::make_unique<Stage>(std::make_shared<const Graph>(std::move(*parts.later)), depth_ + 1);
    lineage->next->expects_changes_ = traces;
  }

  const auto binder = [&](const Operator& op, NodeOperands operands) {
    return bind_node(op, std::move(operands), run, depth_);
  };
  std::unique_ptr<DeviceRunner> on_device;
  std::unique_ptr<Plan> plan;
  if (for_cpu) {
    plan = std::make_unique<Plan>(std::move(parts.now), binder, lineage->program.get());
  } else {
    // A device cannot update a state in host memory in place.
    for (Port& port : parts.now.inputs) {
      if (port.state && run.states[*port.state].device() == nullptr) port.state.reset();
    }
    on_device = std::make_unique<DeviceRunner>(run.options.device);
    plan = on_device->make_plan(std::move(parts.now), run.random_states, binder);
  }
  lineage->plan_bytes = int64_t{sizeof(Entry)} + run.cache.bytes_of_plan(plan->graph());
  entries_.emplace_front(*this, run.cache, lineage, std::move(plan), std::move(on_device))
      .take_inputs(inputs, [&](size_t index) { return parts.assumed_inputs[index]; });
}

void Stage::separate_input_classes(std::span<const TensorView> inputs) {
  const std::vector<int> before = std::exchange(input_classes_, std::vector<int>(inputs.size()));
  std::vector<size_t> firsts;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto first = std::find_if(firsts.begin(), firsts.end(), [&](size_t other) {
      return (before.size() != inputs.size() || before[other] == before[i]) &&
             inputs[other].type == inputs[i].type;
    });
    input_classes_[i] = static_cast<int>(first - firsts.begin());
    if (first == firsts.end()) firsts.push_back(i);
  }
}

void Stage::drop_old_entries() {
  if (entries_.size() <= PlanCache::kPlansKept) return;
  for (auto old = std::next(entries_.begin(), PlanCache::kPlansKept); old != entries_.end();) {
    const auto is_related = [&](const Entry& entry) { return entry.lineage() == old->lineage(); };
    const bool is_kept = old->lineage()->program &&
                         (old->is_wanted_again || std::none_of(entries_.begin(), old, is_related));
    old = is_kept ? std::next(old) : entries_.erase(old);
  }
  while (entries_.size() > kMostEntries) entries_.pop_back();
}

}  // namespace wrenlite
