// Measures what profiling adds to a run of the model that the command line names, as load_and_run
// takes it. Plain and profiled runs alternate. Prints one line of JSON.

#include <unistd.h>

#include <filesystem>

#include "lite/load_and_run/benchmark.h"
#include "lite/load_and_run/profile/profiler.h"
#include "lite/load_and_run/stopwatch.h"
#include "lite/src/network_core.h"

namespace wrenlite::tool {
namespace {

constexpr int kRounds = 60;
constexpr double kPercentile = 10;

void measure(const Options& options) {
  Findings findings;
  const Benchmark benchmark = run_benchmark(options, findings);
  lite::Network& network = *benchmark.opened.network;
  const std::filesystem::path file =
      std::filesystem::temp_directory_path() / fmt::format("wrenlite-profile-{}.json", getpid());

  Profiler profiler;
  std::array<Diagnostics, 3> ways;
  ways[1].observe_with(&profiler);
  ways[2].profile_to(file);
  std::array<Latency, 3> times;
  for (int run = 0; run < 3 * kRounds; ++run) {
    NetworkCore::of(benchmark.opened.network).diagnostics() = ways[run % 3];
    const Stopwatch watch;
    network.forward();
    network.wait();
    times[run % 3].seconds.push_back(watch.seconds());
  }
  const double plain = times[0].percentile(kPercentile);
  fmt::print(R"({{"plain_ms": {:.3f}, "load_and_run_ratio": {:.4f}, "c_api_ratio": {:.4f}}})"
             "\n",
             1000 * plain, times[1].percentile(kPercentile) / plain,
             times[2].percentile(kPercentile) / plain);
  std::filesystem::remove(file);
}

}  // namespace
}  // namespace wrenlite::tool

int main(int argc, char** argv) {
  wrenlite::tool::measure(wrenlite::tool::parse_command_line(argc, argv));
}
