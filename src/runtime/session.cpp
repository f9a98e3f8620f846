#include "runtime/session.h"

#include <algorithm>
#include <cstring>
#include <list>

#include "dnn/core/platform.h"
#include "graph/specialize.h"
#include "passes/passes.h"
#include "runtime/plan.h"

namespace wrenlite {
namespace {

// Enough for applications that alternate between a few sizes, while memory stays bounded.
constexpr size_t kPlansKept = 8;
// Each stage nests in the one before it.
constexpr int kMaxStages = 1000;

bool is_aligned(const void* data, DType dtype) {
  return reinterpret_cast<uintptr_t>(data) % element_bytes(dtype) == 0;
}

bool overlap(const void* a, int64_t a_bytes, const void* b, int64_t b_bytes) {
  const auto first = reinterpret_cast<uintptr_t>(a);
  const auto second = reinterpret_cast<uintptr_t>(b);
  return first < second + b_bytes && second < first + a_bytes;
}

void check_input(const Port& port, const TensorType& type) {
  const DType expected = port.declared.dtype.value_or(type.dtype);
  require(type.dtype == expected, "input '{}' must be {}, not {}", port.name, expected, type.dtype);
  type.bytes();
}

/// Names the inputs whose shapes are not the declared ones: the likely cause of a shape error.
std::string unexpected_shapes(const Graph& graph, std::span<const TensorView> inputs) {
  std::string text;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Shape>& declared = graph.inputs[i].declared.shape;
    const Shape& given = inputs[i].type.shape;
    const auto fits = [](int64_t wanted, int64_t extent) { return wanted < 0 || wanted == extent; };
    if (!declared ||
        std::equal(declared->begin(), declared->end(), given.begin(), given.end(), fits))
      continue;
    text += fmt::format("; input '{}' has shape {}, but the model declares {}",
                        graph.inputs[i].name, given, *declared);
  }
  return text;
}

Specialization specialize_checked(const Graph& graph, std::span<const TensorView> inputs,
                                  const dnn::Kernels& kernels) {
  require(inputs.size() == graph.inputs.size(), "the model has {} inputs, not {}",
          graph.inputs.size(), inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) check_input(graph.inputs[i], inputs[i].type);
  try {
    return specialize(graph, inputs, kernels);
  } catch (const Error& error) {
    fail("{}{}", error.what(), unexpected_shapes(graph, inputs));
  }
}

}  // namespace

/// A graph and its recent plans. A plan covers as much of the graph as has known shapes; the rest
/// is a stage of its own, which is planned when the data that it waits for has been computed.
class Session::Stage {
 public:
  struct Run {
    const SessionOptions& options;
    OutputMemory outputs;
    StepObserver* observer;
    Plan::Numbering numbering;
  };

  Stage(std::shared_ptr<const Graph> graph, int depth) : graph_(std::move(graph)), depth_(depth) {
    require(depth < kMaxStages, "more than {} shapes in a row depend on data", kMaxStages);
  }

  const Graph& graph() const { return *graph_; }
  void forget_plans() { entries_.clear(); }

  void run(std::span<const TensorView> inputs, Run& run) {
    Entry& entry = entry_for(inputs, run.options);
    find_outputs(entry, run.outputs);
    find_inputs(entry, inputs);
    entry.plan->attach(entry.inputs, entry.outputs,
                       run.options.arena->reserve(entry.plan->arena_bytes()));
    if (run.observer != nullptr) {
      entry.plan->run_observed(*run.options.pool, *run.observer, run.numbering);
    } else {
      entry.plan->run(*run.options.pool);
    }

    for (size_t i = 0; i < entry.results.size(); ++i) {
      const Tensor& result = entry.results[i];
      if (entry.next) {
        entry.next_inputs[i] = result.view();
      } else if (entry.outputs[i] != entry.callers_outputs[i]) {
        std::memcpy(entry.callers_outputs[i], result.data(), result.type().bytes());
      }
    }
    if (entry.next) entry.next->run(entry.next_inputs, run);
  }

 private:
  struct Entry {
    // What the plan was made for.
    std::vector<TensorView> inputs;
    std::vector<Tensor> assumed_inputs;

    std::unique_ptr<Plan> plan;
    std::unique_ptr<Stage> next;

    // Kept from run to run, so that a run allocates nothing.
    std::vector<Tensor> input_copies;
    std::vector<Tensor> results;
    std::vector<void*> outputs;
    std::vector<void*> callers_outputs;
    std::vector<TensorView> next_inputs;

    bool suits(std::span<const TensorView> given) const {
      if (given.size() != inputs.size()) return false;
      for (size_t i = 0; i < given.size(); ++i) {
        if (given[i].type != inputs[i].type) return false;
        const int64_t bytes = assumed_inputs[i] ? given[i].type.bytes() : 0;
        if (bytes > 0 && std::memcmp(given[i].data, assumed_inputs[i].data(), bytes) != 0)
          return false;
      }
      return true;
    }
  };

  Entry& entry_for(std::span<const TensorView> inputs, const SessionOptions& options) {
    const auto found = std::find_if(entries_.begin(), entries_.end(),
                                    [&](const Entry& entry) { return entry.suits(inputs); });
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      entries_.push_front(make_entry(inputs, options));
      if (entries_.size() > kPlansKept) entries_.pop_back();
    }
    return entries_.front();
  }

  Entry make_entry(std::span<const TensorView> inputs, const SessionOptions& options) const {
    Specialization parts = specialize_checked(*graph_, inputs, *options.kernels);
    if (options.optimize) passes::optimize_plan(parts.now);
    const size_t outputs = parts.now.outputs.size();
    return {.inputs = {inputs.begin(), inputs.end()},
            .assumed_inputs = std::move(parts.assumed_inputs),
            .plan = std::make_unique<Plan>(std::move(parts.now), *options.kernels,
                                           options.pool->threads()),
            .next = parts.later
                        ? std::make_unique<Stage>(
                              std::make_shared<const Graph>(std::move(*parts.later)), depth_ + 1)
                        : nullptr,
            .input_copies = std::vector<Tensor>(inputs.size()),
            .results = std::vector<Tensor>(outputs),
            .outputs = std::vector<void*>(outputs),
            .callers_outputs = std::vector<void*>(outputs),
            .next_inputs = std::vector<TensorView>(outputs)};
  }

  /// The last stage writes straight into the caller's memory, unless that is misaligned.
  static void find_outputs(Entry& entry, OutputMemory memory) {
    const Graph& graph = entry.plan->graph();
    for (size_t i = 0; i < entry.outputs.size(); ++i) {
      const std::optional<TensorType>& type = graph.values[graph.outputs[i].value].type;
      if (!type) {
        entry.outputs[i] = &entry.results[i];
        continue;
      }
      if (!entry.next) entry.outputs[i] = entry.callers_outputs[i] = memory(i, *type);
      if (entry.next || !is_aligned(entry.outputs[i], type->dtype)) {
        entry.results[i].reset(*type);
        entry.outputs[i] = entry.results[i].data();
      }
    }
  }

  /// Inputs are read in place, unless they are misaligned or an output would be written over them,
  /// as when a streaming model's state is fed back through one buffer.
  static void find_inputs(Entry& entry, std::span<const TensorView> inputs) {
    const Graph& graph = entry.plan->graph();
    for (size_t i = 0; i < inputs.size(); ++i) {
      const TensorView& input = inputs[i];
      const int64_t bytes = input.type.bytes();
      bool in_place = is_aligned(input.data, input.type.dtype);
      for (size_t o = 0; o < entry.outputs.size() && !entry.next; ++o) {
        in_place = in_place && !overlap(input.data, bytes, entry.outputs[o],
                                        graph.type(graph.outputs[o].value).bytes());
      }
      entry.inputs[i].data = input.data;
      if (in_place || bytes == 0) continue;
      entry.input_copies[i].reset(input.type);
      entry.inputs[i].data = std::memcpy(entry.input_copies[i].data(), input.data, bytes);
    }
  }

  std::shared_ptr<const Graph> graph_;
  int depth_;
  /// The most recently used comes first.
  std::list<Entry> entries_;
};

Session::Session(std::shared_ptr<const Graph> graph, SessionOptions options)
    : options_(std::move(options)), first_stage_(std::make_unique<Stage>(std::move(graph), 0)) {
  require(options_.kernels != nullptr, "a session needs a kernel table");
}

Session::~Session() = default;

const Graph& Session::graph() const { return first_stage_->graph(); }

std::vector<std::optional<TensorType>> Session::infer_outputs(
    std::span<const TensorType> inputs) const {
  std::vector<TensorView> views;
  for (const TensorType& type : inputs) views.push_back({type, nullptr});
  return specialize_checked(graph(), views, *options_.kernels).output_types;
}

void Session::run(std::span<const TensorView> inputs, OutputMemory outputs,
                  StepObserver* observer) {
  const platform::FlushDenormals flush_denormals;
  Stage::Run run{options_, outputs, observer};
  first_stage_->run(inputs, run);
}

std::vector<Tensor> Session::run(const std::vector<Tensor>& inputs) {
  std::vector<TensorView> views;
  views.reserve(inputs.size());
  for (const Tensor& input : inputs) views.push_back(input.view());
  std::vector<Tensor> outputs(graph().outputs.size());
  run(views,
      [&](size_t index, const TensorType& type) { return (outputs[index] = Tensor(type)).data(); });
  return outputs;
}

void Session::release_memory() {
  first_stage_->forget_plans();
  options_.arena->release();
}

}  // namespace wrenlite
