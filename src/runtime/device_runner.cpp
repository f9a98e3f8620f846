#include "runtime/device_runner.h"

#include <algorithm>

#include "dnn/core/arithmetic.h"
#include "dnn/core/selection.h"
#include "ops/shape/view.h"

namespace wrenlite {
namespace {

constexpr size_t kMaskBits = 64;

bool device_can_address(const NodeOperands& operands) {
  for (size_t i = 0; i < operands.input_count(); ++i) {
    if (operands.has_input(i) && !dnn::DeviceKernels::can_address(operands.input(i))) return false;
  }
  for (size_t i = 0; i < operands.output_count(); ++i) {
    if (!operands.is_dynamic_output(i) && !dnn::DeviceKernels::can_address(operands.output(i)))
      return false;
  }
  return true;
}

bool is_updated_in_place(const Plan& plan, const Port& input) {
  const std::vector<Port>& outputs = plan.graph().outputs;
  for (size_t i = 0; input.state && i < outputs.size(); ++i) {
    if (outputs[i].state == input.state) return plan.updates_in_place(i);
  }
  return false;
}

/// Shows an observer copies in host memory of the operands that it wants to read.
class FetchingObserver final : public StepObserver {
 public:
  FetchingObserver(StepObserver& inner, dnn::Device& device, const DeviceMemory& memory)
      : inner_(inner), device_(device), memory_(memory) {}

  void before_step(const StepInfo& step) override { inner_.before_step(fetched(step)); }
  void on_step(const StepInfo& step) override { inner_.on_step(fetched(step)); }

 private:
  StepInfo fetched(StepInfo step) {
    copies_.clear();
    for (auto* operands : {&step.inputs, &step.outputs}) {
      for (StepInfo::Operand& operand : *operands) {
        if (!inner_.reads_elements() || !memory_.holds(operand.data)) continue;
        const dnn::MemorySpan span = dnn::MemorySpan::of(operand.layout);
        std::byte* const copy = copies_.emplace_back(span.bytes).data();
        device_.copy(copy, static_cast<const std::byte*>(operand.data) + span.offset, span.bytes);
        device_.wait();
        operand.data = copy - span.offset;
      }
    }
    return step;
  }

  StepObserver& inner_;
  dnn::Device& device_;
  const DeviceMemory& memory_;
  std::vector<Buffer> copies_;
};

/// Shows a profiler the copy of a plan's input or output as a step of its own.
void observe_transfer(const Graph& graph, const Port& port, int64_t id, std::string_view algorithm,
                      StepObserver& observer, int64_t index, FunctionRef<void()> transfer) {
  const Node node{ops::Copy{}, {port.value}, {port.value}, port.name};
  const TensorType& type = graph.type(port.value);
  const StepInfo::Operand value{
      .id = id, .name = port.name, .layout = Layout::dense(type), .block = {id, type.bytes()}};
  StepInfo step{index, &graph, &node, node.name, node.op.name(), algorithm, {value}, {value}};
  step.start = std::chrono::steady_clock::now();
  transfer();
  step.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - step.start).count();
  observer.on_step(step);
}

}  // namespace

DeviceRunner::DeviceRunner(std::shared_ptr<const DeviceOptions> options)
    : options_(std::move(options)), device_(options_->device) {}

std::unique_ptr<Plan> DeviceRunner::make_plan(Graph graph, RandomStates& random_states,
                                              Plan::Binder on_host) {
  require_selected<"feature", "cuda">();
  const auto binder = [&](const Operator& op, NodeOperands operands) {
    return bind(op, std::move(operands), random_states, on_host);
  };
  std::unique_ptr<Plan> plan;
  device_.use([&] { plan = std::make_unique<Plan>(std::move(graph), binder); });
  inputs_.resize(plan->graph().inputs.size());
  outputs_.resize(plan->graph().outputs.size());
  return plan;
}

dnn::Kernel DeviceRunner::bind(const Operator& op, NodeOperands operands,
                               RandomStates& random_states, Plan::Binder on_host) {
  const BindContext context(std::move(operands), options_->kernels, 1,
                            op.is_random() ? &random_states.of(op) : nullptr);
  // A loop has no bind() of its own: the runtime makes its kernel, on the CPU.
  dnn::Kernel bound =
      !op.has_subgraphs() && device_can_address(context) ? op.bind(context) : dnn::Kernel();
  const dnn::DeviceWork* work = dnn::DeviceWork::of(bound);
  Step& step = steps_.emplace_back();
  const auto run = [this, &step](const dnn::Frame& frame) { run_step(step, frame); };
  if (work == nullptr) {
    dnn::Kernel kernel = on_host(op, context);
    const uint64_t packed_inputs = kernel.packed_inputs;
    step.on_host.emplace(std::move(kernel), context);
    host_bytes_ = std::max(host_bytes_, step.on_host->host_bytes());
    return {run, step.on_host->algorithm(), 0, packed_inputs};
  }

  step.can_record = work->can_record;
  step.kernel = std::move(bound);
  step.inputs.resize(context.input_count());
  step.addresses.resize(std::max(context.input_count(), kMinFrameInputs));
  uint64_t packed_inputs = step.kernel.packed_inputs;
  for (size_t i = 0; i < context.input_count(); ++i) {
    const uint64_t bit = i < kMaskBits ? uint64_t{1} << i : 0;
    if (!context.has_input(i) || (packed_inputs & bit) != 0) continue;
    step.inputs[i].span = dnn::MemorySpan::of(context.input(i));
    if (!context.constant(i)) continue;
    step.inputs[i].constant = device_.upload(context.constant(i));
    packed_inputs |= bit;
  }
  return {run, step.kernel.algorithm, step.kernel.scratch_bytes, packed_inputs};
}

void DeviceRunner::run(Plan& plan, std::span<const TensorView> inputs,
                       std::span<void* const> outputs, dnn::ThreadPool& pool,
                       StepObserver* observer, Plan::Numbering& numbering) {
  require_selected<"feature", "cuda">();
  const Graph& graph = plan.graph();
  const int64_t first_id = numbering.values;
  const auto transfer = [&](const Port& port, std::string_view algorithm, const void* from,
                            void* to) {
    if (from == to) return;
    const auto copy = [&] { device_.copy(to, from, graph.type(port.value).bytes()); };
    if (observer == nullptr || observer->reads_elements()) return copy();
    observe_transfer(graph, port, first_id + port.value, algorithm, *observer, numbering.steps++,
                     [&] {
                       copy();
                       device_.wait();
                     });
  };
  device_.use([&] {
    attach(plan, inputs, outputs);
    mode_ = observer != nullptr ? Mode::wait_for_each : has_run_ ? Mode::replay : Mode::queue;
    if (mode_ == Mode::replay && !is_recorded_) record();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!plan.reads_input(i)) continue;
      transfer(graph.inputs[i], "cuda input", inputs[i].data, const_cast<void*>(inputs_[i].data));
    }
    if (observer != nullptr) {
      device_.wait();
      FetchingObserver fetching(*observer, device_, memory_);
      plan.run_observed(pool, fetching, numbering);
    } else {
      plan.run(pool);
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Port& port = graph.outputs[i];
      if (graph.values[port.value].type) transfer(port, "cuda output", outputs_[i], outputs[i]);
    }
  });
  has_run_ = true;
}

void DeviceRunner::attach(Plan& plan, std::span<const TensorView> inputs,
                          std::span<void* const> outputs) {
  const Graph& graph = plan.graph();
  // Returns the bytes needed. With memory, it also gives the inputs and outputs their places.
  const auto lay_out = [&](std::byte* memory) {
    int64_t end = plan.arena_bytes();
    const auto place = [&](const TensorType& type) {
      const int64_t offset = round_up(end, kBufferAlignment);
      end = checked_add(offset, type.bytes());
      return memory != nullptr ? memory + offset : nullptr;
    };
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool stays = !plan.reads_input(i) || is_updated_in_place(plan, graph.inputs[i]);
      inputs_[i] = {inputs[i].type, stays ? inputs[i].data : place(inputs[i].type)};
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::optional<TensorType>& type = graph.values[graph.outputs[i].value].type;
      outputs_[i] = type && !plan.updates_in_place(i) ? place(*type) : outputs[i];
    }
    return end;
  };
  const int64_t bytes = lay_out(nullptr);
  std::byte* const memory = options_->arena->reserve(bytes);
  lay_out(memory);
  std::swap(memory_, last_memory_);
  memory_.blocks.assign({{memory, bytes}});
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!plan.updates_in_place(i)) continue;
    memory_.blocks.push_back(
        {static_cast<std::byte*>(outputs[i]), graph.type(graph.outputs[i].value).bytes()});
  }
  if (memory_.blocks != last_memory_.blocks) has_run_ = is_recorded_ = false;
  if (host_bytes_ > 0) host_memory_ = options_->host_arena->reserve(host_bytes_);
  plan.attach(inputs_, outputs_, memory);
}

void DeviceRunner::run_step(Step& step, const dnn::Frame& frame) {
  if (step.on_host) {
    step.on_host->run(frame, device_, memory_, host_memory_);
  } else if (mode_ != Mode::replay || !step.is_replayed) {
    find_addresses(step, frame);
    step.kernel.run(step.frame);
  } else if (step.replay) {
    step.replay();
  }
  if (mode_ == Mode::wait_for_each) device_.wait();
}

void DeviceRunner::find_addresses(Step& step, const dnn::Frame& frame) {
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    Input& input = step.inputs[i];
    const auto* first = frame.in<std::byte>(i);
    if (!input.constant && input.span.bytes > 0 && !memory_.holds(first)) {
      // A view of a constant, too large to have been folded. Only its address tells that it is one.
      const auto copy = std::make_shared<const Buffer>(input.span.bytes, device_.memory());
      device_.copy(copy->data(), first + input.span.offset, input.span.bytes);
      input.constant = copy;
    }
    step.addresses[i] = input.constant ? input.constant->data() - input.span.offset : first;
  }
  step.frame = frame;
  step.frame.inputs = step.addresses.data();
}

void DeviceRunner::record() {
  const auto can_record = [](const Step& step) { return step.can_record; };
  auto first = steps_.begin();
  while ((first = std::find_if(first, steps_.end(), can_record)) != steps_.end()) {
    const auto last = std::find_if_not(first, steps_.end(), can_record);
    first->replay = device_.record(
        [&] { std::for_each(first, last, [](const Step& step) { step.kernel.run(step.frame); }); });
    for (const bool is_replayed = first->replay != nullptr; first != last; ++first)
      first->is_replayed = is_replayed;
  }
  is_recorded_ = true;
}

}  // namespace wrenlite
