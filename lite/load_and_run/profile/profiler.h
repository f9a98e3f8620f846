#pragma once

#include <deque>

#include "lite/load_and_run/model_nodes.h"
#include "lite/load_and_run/profile/profile.h"
#include "runtime/observer.h"

namespace wrenlite::tool {

/// Collects the times of each step over many runs. If runs take different paths through the model,
/// it follows the last.
class Profiler final : public StepObserver {
 public:
  bool reads_elements() const override { return false; }
  void on_step(const StepInfo& step) override;

  Profile profile(const ModelNodes& nodes) const;
  /// The last run, in the layout of MegEngine's profiles.
  std::string megengine_json() const;

 private:
  /// A StepInfo that outlasts its call.
  struct Step {
    explicit Step(const StepInfo& step);
    Step(const Step&) = delete;
    bool is_same_as(const StepInfo& step) const;

    /// What the views in `info` point to.
    std::deque<std::string> texts;
    /// With the times of the last run. Its pointers are stale.
    StepInfo info;
    Layer layer;
    std::vector<double> times;
  };

  std::vector<const StepInfo*> last_run() const;

  std::vector<std::unique_ptr<Step>> steps_;
  /// How many of them the last run took.
  size_t step_count_ = 0;
};

}  // namespace wrenlite::tool
