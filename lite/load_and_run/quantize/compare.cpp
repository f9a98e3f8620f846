#include "lite/load_and_run/quantize/compare.h"

#include <algorithm>
#include <cmath>

#include "lite/load_and_run/classes.h"
#include "lite/load_and_run/stopwatch.h"
#include "lite/load_and_run/text.h"

namespace wrenlite::tool {
namespace {

constexpr int kMinTimedRuns = 3;
constexpr int kMaxTimedRuns = 50;
constexpr double kTimingSeconds = 1;

class OutputError {
 public:
  void add(const Tensor& original, const Tensor& quantized) {
    if (original.shape() != quantized.shape()) {
      ++other_shapes_;
      return;
    }
    const std::vector<double> wanted = original.to_doubles();
    const std::vector<double> got = quantized.to_doubles();
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (std::isfinite(wanted[i])) signal_ += wanted[i] * wanted[i];
      if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
      noise_ += (got[i] - wanted[i]) * (got[i] - wanted[i]);
      largest_ = std::max(largest_, std::fabs(got[i] - wanted[i]));
    }
    if (wanted.empty() || !is_float(original.dtype()) || !holds_classes(original.shape())) return;
    const int64_t classes =
        original.size() / (original.shape().rank() > 1 ? original.shape()[0] : 1);
    for (int64_t first = 0; first < original.size(); first += classes, ++items_) {
      const auto top = [&](const double* scores) {
        return std::max_element(scores, scores + classes) - scores;
      };
      same_classes_ += top(&wanted[first]) == top(&got[first]) ? 1 : 0;
    }
  }

  std::string text() const {
    std::string text = fmt::format("error {:.2f}% (largest {:.3g})",
                                   noise_ == 0 ? 0 : 100 * std::sqrt(noise_ / signal_), largest_);
    if (items_ > 0) text += fmt::format(", same top class in {} of {}", same_classes_, items_);
    if (other_shapes_ > 0) text += fmt::format(", not counting {} of another shape", other_shapes_);
    return text;
  }

 private:
  double signal_ = 0;
  double noise_ = 0;
  double largest_ = 0;
  int64_t items_ = 0;
  int64_t same_classes_ = 0;
  int64_t other_shapes_ = 0;
};

}  // namespace

void print_speed_up(Session& original, Session& quantized, const Samples& samples) {
  const std::vector<Tensor> inputs = samples.read(0);
  const auto time = [&](Session& session, double& fastest) {
    const Stopwatch watch;
    session.run(inputs);
    fastest = std::min(fastest, watch.seconds());
  };
  double before = HUGE_VAL;
  double after = HUGE_VAL;
  const Stopwatch watch;
  for (int run = 0;
       run < kMinTimedRuns || (run < kMaxTimedRuns && watch.seconds() < kTimingSeconds); ++run) {
    time(original, before);
    time(quantized, after);
  }
  fmt::print("time: {} -> {} (speed-up {:.2f})\n", duration(before), duration(after),
             before / after);
}

void print_output_errors(Session& original, Session& quantized, const Samples& samples) {
  const std::vector<Port>& ports = original.graph().outputs;
  std::vector<OutputError> errors(ports.size());
  samples.for_each("comparing", [&](const std::vector<Tensor>& inputs) {
    const std::vector<Tensor> wanted = original.run(inputs);
    const std::vector<Tensor> got = quantized.run(inputs);
    for (size_t i = 0; i < errors.size(); ++i) errors[i].add(wanted[i], got[i]);
  });
  for (size_t i = 0; i < errors.size(); ++i)
    fmt::print("output '{}': {}\n", printable(ports[i].name), errors[i].text());
}

}  // namespace wrenlite::tool
