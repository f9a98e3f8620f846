#include <cstdlib>
#include <future>
#include <vector>

#include "lite/global.h"
#include "lite/load_and_run/job.h"
#include "lite/src/log.h"

int main(int argc, char** argv) {
  using namespace wrenlite::tool;
  try {
    const Options options = parse_command_line(argc, argv);
    const std::string& cache = options.algorithm_cache;
    if (!cache.empty()) lite::set_persistent_cache(cache, options.measure_algorithms);
    std::vector<std::future<void>> others;
    for (int copy = 1; copy < options.copies; ++copy) {
      others.push_back(std::async(std::launch::async, [&] { run_job(options, false); }));
    }
    run_job(options, true);
    for (std::future<void>& other : others) other.get();
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    wrenlite::log(ERROR, "{}", error.what());
    return EXIT_FAILURE;
  }
}
