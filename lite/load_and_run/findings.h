// All that one call of the tool has found out. Text, JSON and the report are made from it.
#pragma once

#include "lite/load_and_run/check/verify.h"
#include "lite/load_and_run/classes.h"
#include "lite/load_and_run/inspect/obstacles.h"
#include "lite/load_and_run/profile/profile.h"
#include "lite/load_and_run/timing.h"

namespace wrenlite::tool {

struct OutputResult {
  TensorType type;
  Range range;
  /// From what --expect gives.
  std::optional<Difference> difference;
};

struct TestResult {
  std::string name;
  /// These two are in the order of ModelInfo's. There are no outputs unless the model has run.
  std::vector<TensorType> inputs;
  std::vector<OutputResult> outputs;
  std::optional<Latency> latency;
  std::optional<Verification> verification;
};

struct Findings {
  std::string model_path;
  std::optional<ModelInfo> model;
  std::vector<Obstacle> obstacles;
  /// Why the tool has failed, if it has.
  std::optional<std::string> error;

  double load_seconds = 0;
  std::optional<double> first_run_seconds;
  /// Of the process, up to the end of the timed runs.
  int64_t peak_memory = 0;
  int networks = 1;
  std::vector<TestResult> tests;

  /// These are of the last test. The profile's times mean something only if there is a machine.
  std::optional<Profile> profile;
  std::optional<Machine> machine;
  std::vector<TopClasses> classes;

  /// Whether every check that was asked for has passed.
  bool passed() const;
};

/// Each prints one section to stdout, or nothing if there are no such findings.
void print_model_info(const Findings& findings);
void print_checks(const Findings& findings);

/// Logs the outputs' ranges, the percentiles and the memory.
void log_summary(const Findings& findings);

}  // namespace wrenlite::tool
