#include "lite/src/diagnostics.h"

#include "dnn/core/selection.h"
#include "lite/src/files.h"
#include "lite/src/run_report.h"
#include "lite/src/value_dump.h"

namespace wrenlite {
namespace {

class StepVisitor final : public StepObserver {
 public:
  StepVisitor(FunctionRef<void(const StepInfo&)> visit, bool reads_elements)
      : visit_(visit), reads_elements_(reads_elements) {}

  bool reads_elements() const override { return reads_elements_; }
  void on_step(const StepInfo& step) override { visit_(step); }

 private:
  FunctionRef<void(const StepInfo&)> visit_;
  bool reads_elements_;
};

}  // namespace

void Diagnostics::profile_to(const std::string& path) {
  require_selected<"feature", "diagnostics">();
  write_file(path, as_bytes(RunReport().profile_json()));
  profile_path_ = path;
}

void Diagnostics::dump_text_to(const std::string& path) {
  require_selected<"feature", "diagnostics">();
  FILE* file = platform::open_output_stream(path);
  if (file == nullptr) fail("cannot write '{}': {}", path, last_system_error());
  text_dump_ = {file, [](FILE* open) { std::fclose(open); }};
}

void Diagnostics::dump_values_to(const std::string& folder) {
  require_selected<"feature", "diagnostics">();
  make_folder(folder);
  values_folder_ = folder;
}

void Diagnostics::run(FunctionRef<void(StepObserver*)> run_model) const {
  const bool dumps = text_dump_ || !values_folder_.empty();
  if (profile_path_.empty() && !dumps) return run_model(observer_);
  require_selected<"feature", "diagnostics">();
  RunReport report;
  const auto visit = [&](const StepInfo& step) {
    if (observer_ != nullptr) observer_->on_step(step);
    if (!profile_path_.empty()) report.add(step);
    if (!values_folder_.empty()) dump_values(step, values_folder_);
    if (!text_dump_) return;
    const std::string text = describe_values(step);
    if (std::fwrite(text.data(), 1, text.size(), text_dump_.get()) < text.size() ||
        std::fflush(text_dump_.get()) != 0) {
      fail("cannot write the text dump: {}", last_system_error());
    }
  };
  StepVisitor observer(visit, dumps);
  run_model(&observer);
  if (profile_path_.empty()) return;
  // Waiting for the disk would slow each run down.
  const std::string profile = report.profile_json();
  formats::replace_file(profile_path_, std::array{as_bytes(profile)}, formats::Flush::no);
}

void write_memory_report(LoadedModel& model, const std::string& folder) {
  require_selected<"feature", "diagnostics">();
  RunReport report;
  const auto visit = [&](const StepInfo& step) { report.add(step); };
  StepVisitor observer(visit, /*reads_elements=*/false);
  model.rehearse(std::make_shared<Arena>(), observer);
  make_folder(folder);
  write_file(folder + "/StaticMemoryInfo.json", as_bytes(report.memory_json()));
}

}  // namespace wrenlite
