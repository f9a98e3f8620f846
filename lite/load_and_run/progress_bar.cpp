#include "lite/load_and_run/progress_bar.h"

#include <algorithm>
#include <utility>

#include "dnn/core/format.h"
#include "dnn/core/platform/host.h"

namespace wrenlite::tool {
namespace {

constexpr double kQuietSeconds = 0.5;
constexpr double kRedrawSeconds = 0.1;
constexpr int kWidth = 24;

}  // namespace

ProgressBar::ProgressBar(std::string label, int64_t total)
    : label_(std::move(label)), total_(total), is_at_terminal_(platform::is_terminal(stderr)) {}

void ProgressBar::advance_by_one(const FunctionRef<void()>* print) {
  const std::lock_guard lock(mutex_);
  ++done_;
  if (print != nullptr) {
    erase();
    (*print)();
  }
  const double now = watch_.seconds();
  if (is_at_terminal_ && now >= kQuietSeconds && (!is_shown_ || now - drawn_at_ >= kRedrawSeconds))
    draw(now);
}

void ProgressBar::draw(double seconds) {
  const double share = static_cast<double>(done_) / static_cast<double>(std::max(total_, done_));
  fmt::print(stderr, "\r{} [{:.<{}}] {}/{}, {:.0f} s left\x1b[K", label_,
             std::string(static_cast<size_t>(share * kWidth), '#'), kWidth, done_, total_,
             seconds / share - seconds);
  is_shown_ = true;
  drawn_at_ = seconds;
}

void ProgressBar::erase() {
  if (std::exchange(is_shown_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace wrenlite::tool
