#include <cstdlib>

#include "dnn/core/platform/host.h"
#include "lite/load_and_run/job.h"
#include "lite/load_and_run/quantize/quantize.h"
#include "lite/load_and_run/text.h"
#include "lite/src/log.h"

int main(int argc, char** argv) {
  using namespace wrenlite::tool;
  wrenlite::platform::prepare_console();
  try {
    const Options options = parse_command_line(argc, argv);
    const std::optional<QuantizeRequest> request = read_quantize_request();
    if (!request) return run_job(options);
    quantize_model(options, *request);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    wrenlite::log(ERROR, "{}", printable(error.what()));
    return EXIT_FAILURE;
  }
}
