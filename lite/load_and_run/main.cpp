#include <cstdlib>

#include "lite/load_and_run/job.h"
#include "lite/load_and_run/text.h"
#include "lite/src/log.h"

int main(int argc, char** argv) {
  using namespace wrenlite::tool;
  try {
    return run_job(parse_command_line(argc, argv));
  } catch (const std::exception& error) {
    wrenlite::log(ERROR, "{}", printable(error.what()));
    return EXIT_FAILURE;
  }
}
