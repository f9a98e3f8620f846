#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dnn/core/tensor.h"
#include "lite/network.h"

namespace wrenlite::tool {

class ProgressBar;

/// The timed runs of one test, on all copies of the network.
struct Latency {
  /// In the order of the runs, copy after copy.
  std::vector<double> seconds;
  /// From the common start until the last copy has finished.
  double runs_per_second = 0;

  /// Interpolates between the nearest two, as numpy does.
  double percentile(double percent) const;
  double mean() const;
};

/// Runs a network, and logs the times in the words of MegEngine 1.13, which scripts look for.
class Timer {
 public:
  Timer(lite::Network& network, std::string outputs_folder)
      : network_(network), outputs_folder_(std::move(outputs_folder)) {}

  void warm_up(int count);
  /// Returns the seconds of each run.
  std::vector<double> measure(size_t test, int count, ProgressBar& progress);
  void log_total() const;

  /// It includes planning, and the packing of weights.
  std::optional<double> first_run_seconds() const { return first_run_seconds_; }

 private:
  struct Milliseconds {
    double forward;
    double total;
  };

  Milliseconds run();

  lite::Network& network_;
  std::string outputs_folder_;
  int runs_ = 0;
  double total_milliseconds_ = 0;
  std::optional<double> first_run_seconds_;
};

/// Copies of what the last run gave.
std::vector<Tensor> outputs_of(lite::Network& network);

}  // namespace wrenlite::tool
