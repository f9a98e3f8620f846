#include "lite/load_and_run/timing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lite/load_and_run/progress_bar.h"
#include "lite/src/files.h"
#include "lite/src/layout.h"
#include "lite/src/log.h"
#include "lite/src/value_dump.h"

namespace wrenlite::tool {

double Latency::percentile(double percent) const {
  std::vector<double> sorted = seconds;
  std::sort(sorted.begin(), sorted.end());
  const double place = percent / 100 * static_cast<double>(sorted.size() - 1);
  return std::lerp(sorted[std::floor(place)], sorted[std::ceil(place)], place - std::floor(place));
}

double Latency::mean() const {
  return std::accumulate(seconds.begin(), seconds.end(), 0.0) / static_cast<double>(seconds.size());
}

namespace {

void log_test(size_t test, const Latency& latency) {
  const auto count = static_cast<double>(latency.seconds.size());
  const double mean = latency.mean();
  double squares = 0;
  for (const double time : latency.seconds) squares += (time - mean) * (time - mean);
  log(INFO,
      "=== finished test #{}: time={:.3f} ms avg_time={:.3f} ms standard_deviation={:.3f} ms "
      "min={:.3f} ms max={:.3f} ms",
      test, 1000 * mean * count, 1000 * mean, 1000 * std::sqrt(squares / std::max(count - 1, 1.0)),
      1000 * latency.percentile(0), 1000 * latency.percentile(100));
}

}  // namespace

void Timer::warm_up(int count) {
  ProgressBar progress("warming up", count);
  for (int i = 0; i < count; ++i) {
    const Milliseconds time = run();
    progress.advance([&] { log(INFO, "warm up {}  {:.3f}ms", i, time.total); });
  }
}

std::vector<double> Timer::measure(size_t test, int count, ProgressBar& progress) {
  Latency latency;
  for (int i = 0; i < count; ++i) {
    const Milliseconds time = run();
    latency.seconds.push_back(time.total / 1000);
    progress.advance([&] {
      log(INFO, "iter {}/{}: e2e={:.3f} ms (host={:.3f} ms)", i, count, time.total, time.forward);
      if (i + 1 == count) log_test(test, latency);
    });
    total_milliseconds_ += time.total;
  }
  return latency.seconds;
}

void Timer::log_total() const { log(INFO, "=== total time: {:.3f}ms", total_milliseconds_); }

Timer::Milliseconds Timer::run() {
  const Stopwatch watch;
  network_.forward();
  const double forward = watch.milliseconds();
  network_.wait();
  const Milliseconds time{forward, watch.milliseconds()};
  if (runs_ == 0) first_run_seconds_ = time.total / 1000;
  if (!outputs_folder_.empty()) {
    make_folder(outputs_folder_);
    for (size_t i = 0; const Tensor& output : outputs_of(network_)) {
      write_binary_dump(fmt::format("{}/run{}-var{}", outputs_folder_, runs_, i),
                        network_.get_output_name(i), output.view());
      ++i;
    }
  }
  ++runs_;
  return time;
}

std::vector<Tensor> outputs_of(lite::Network& network) {
  std::vector<Tensor> outputs(network.get_all_output_name().size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const lite::Tensor& tensor = *network.get_output_tensor(i);
    outputs[i] = Tensor::copy_of({from_lite(tensor.get_layout()), tensor.get_memory_ptr()});
  }
  return outputs;
}

}  // namespace wrenlite::tool
