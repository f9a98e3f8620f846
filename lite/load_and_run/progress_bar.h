#pragma once

#include <mutex>
#include <string>

#include "dnn/core/function_ref.h"
#include "lite/load_and_run/stopwatch.h"

namespace wrenlite::tool {

/// A line at the bottom of the terminal, for as long as this lives. It appears only if stderr is a
/// terminal, and only once the work has proved slow. Any thread may advance it.
class ProgressBar {
 public:
  ProgressBar(std::string label, int64_t total);
  ~ProgressBar() { erase(); }

  void advance() { advance_by_one(nullptr); }
  /// The same, for work that prints: the lines that `print` writes go above the bar.
  void advance(FunctionRef<void()> print) { advance_by_one(&print); }

 private:
  void advance_by_one(const FunctionRef<void()>* print);
  void draw(double seconds);
  void erase();

  std::string label_;
  int64_t total_;
  bool is_at_terminal_;
  Stopwatch watch_;
  std::mutex mutex_;
  int64_t done_ = 0;
  bool is_shown_ = false;
  double drawn_at_ = 0;
};

}  // namespace wrenlite::tool
