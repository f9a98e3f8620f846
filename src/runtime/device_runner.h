#pragma once

#include <deque>

#include "runtime/host_step.h"
#include "runtime/options.h"
#include "runtime/plan.h"
#include "runtime/random_states.h"

namespace wrenlite {

/// Runs one plan on a device. The plan's arena, inputs and outputs all lie in the device's arena,
/// apart from the states that it updates in place, so its steps see the same addresses from run to
/// run. From the second run on, each series of steps that the device can record is replayed in one
/// call.
class DeviceRunner {
 public:
  explicit DeviceRunner(std::shared_ptr<const DeviceOptions> options);

  /// The plan's kernels refer to this object. `on_host` binds what the device has no kernel for.
  std::unique_ptr<Plan> make_plan(Graph graph, RandomStates& random_states, Plan::Binder on_host);

  /// As Plan::attach() and a run. Inputs and outputs are in any memory, and at any alignment.
  void run(Plan& plan, std::span<const TensorView> inputs, std::span<void* const> outputs,
           dnn::ThreadPool& pool, StepObserver* observer, Plan::Numbering& numbering);

 private:
  enum class Mode : uint8_t { queue, wait_for_each, replay };

  struct Input {
    dnn::MemorySpan span;
    /// Its elements on the device, if it is a constant or a view of one.
    std::shared_ptr<const Buffer> constant;
  };

  struct Step {
    std::optional<HostStep> on_host;
    dnn::Kernel kernel;
    bool can_record = false;
    std::vector<Input> inputs;
    /// As of the last run that was not a replay.
    std::vector<const void*> addresses;
    dnn::Frame frame;
    /// Set on the first step of a series, for all of them.
    std::function<void()> replay;
    /// False if its series could not be recorded.
    bool is_replayed = false;
  };

  dnn::Kernel bind(const Operator& op, NodeOperands operands, RandomStates& random_states,
                   Plan::Binder on_host);
  void attach(Plan& plan, std::span<const TensorView> inputs, std::span<void* const> outputs);
  void run_step(Step& step, const dnn::Frame& frame);
  void find_addresses(Step& step, const dnn::Frame& frame);
  void record();

  std::shared_ptr<const DeviceOptions> options_;
  dnn::Device& device_;
  std::deque<Step> steps_;
  int64_t host_bytes_ = 0;

  DeviceMemory memory_;
  DeviceMemory last_memory_;
  std::byte* host_memory_ = nullptr;
  /// The plan's inputs and outputs in memory_.
  std::vector<TensorView> inputs_;
  std::vector<void*> outputs_;
  Mode mode_ = Mode::queue;
  /// Whether a run has ended well in this memory, and whether it has been recorded since.
  bool has_run_ = false;
  bool is_recorded_ = false;
};

}  // namespace wrenlite
