#pragma once

#include "runtime/device_runner.h"
#include "runtime/stage.h"

namespace wrenlite {

/// What a plan shares with those that were refitted from it.
struct Stage::Lineage {
  explicit Lineage(PlanCache& cache) : share(cache) {}

  PlanCache::Share share;
  /// Null if the plan cannot be refitted.
  std::unique_ptr<ShapeProgram> program;
  std::unique_ptr<Stage> next;
  std::vector<size_t> forwarded_inputs;
  /// What each of its plans holds, apart from the constants that vary.
  int64_t plan_bytes = 0;
};

/// One plan of a stage, and the memory that connects it to the caller and to the next stage.
class Stage::Entry final : public PlanCache::Item {
 public:
  Entry(Stage& stage, PlanCache& cache, std::shared_ptr<Lineage> lineage,
        std::unique_ptr<Plan> plan, std::unique_ptr<DeviceRunner> on_device = nullptr);

  void evict() override;
  const std::shared_ptr<Lineage>& lineage() const { return lineage_; }
  Plan& plan() const { return *plan_; }

  /// Says what the plan has been made or refitted for. `assumed` gives the elements of an input
  /// if the plan holds only for those.
  void take_inputs(std::span<const TensorView> inputs, FunctionRef<Tensor(size_t)> assumed);
  bool assumes_elements_of(size_t input) const { return static_cast<bool>(assumed_[input]); }
  bool suits(std::span<const TensorView> given) const;

  /// Also runs the later stages.
  void run(std::span<const TensorView> given, Run& run);

  /// Whether its inputs have been asked for more than once.
  bool is_wanted_again = false;

 private:
  void find_states(std::span<const TensorView> given, const Run& run);
  void find_outputs(const Run& run);
  void require_outputs_apart();
  void keep_inputs_safe();
  void run_on_cpu(Run& run);
  bool release_leftovers(Arena& arena);
  void run_in(Arena& arena, Run& run);
  void hand_on(Run& run);

  Stage& stage_;
  std::shared_ptr<Lineage> lineage_;
  std::unique_ptr<DeviceRunner> on_device_;
  std::unique_ptr<Plan> plan_;

  std::vector<TensorView> inputs_;
  std::vector<Tensor> assumed_;
  std::vector<int64_t> input_bytes_;
  /// Of the outputs that go to the caller's memory; 0 for the others.
  std::vector<int64_t> output_bytes_;

  // Kept from run to run, so that a run allocates nothing.
  std::vector<Tensor> input_copies_;
  std::vector<Tensor> results_;
  std::vector<void*> outputs_;
  std::vector<void*> callers_outputs_;
  /// By state: the input, and the output.
  std::vector<std::pair<std::optional<size_t>, std::optional<size_t>>> state_ports_;
  std::vector<TensorView> next_inputs_;
  std::vector<std::pair<uintptr_t, size_t>> output_starts_;
};

}  // namespace wrenlite
