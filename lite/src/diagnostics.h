#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "lite/src/loaded_model.h"

namespace wrenlite {

/// The files that a network's runs are asked to write.
class Diagnostics {
 public:
  // Each of these fails at once if it cannot write there.
  void profile_to(const std::string& path);
  void dump_text_to(const std::string& path);
  void dump_text_to(std::shared_ptr<FILE> stream) { text_dump_ = std::move(stream); }
  void dump_values_to(const std::string& folder);
  /// Shows each step to this observer too, until null takes its place.
  void observe_with(StepObserver* observer) { observer_ = observer; }

  /// Calls `run_model` with an observer, which is null if nothing is asked for.
  void run(FunctionRef<void(StepObserver*)> run_model) const;

 private:
  std::string profile_path_;
  std::shared_ptr<FILE> text_dump_;
  std::string values_folder_;
  StepObserver* observer_ = nullptr;
};

/// Writes StaticMemoryInfo.json into `folder`, from a rehearsal on the present inputs.
void write_memory_report(LoadedModel& model, const std::string& folder);

}  // namespace wrenlite
