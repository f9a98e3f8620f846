#include "lite/load_and_run/quantize/request.h"

#include <gflags/gflags.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "dnn/core/error.h"
#include "quantize/quantize.h"

DEFINE_string(quantize, "", "write an int8 model to this .wren file, and compare the two");
DEFINE_string(calibration, "", "for --quantize: a folder of typical inputs");
DEFINE_string(keep_float, "", "for --quantize: names or patterns of layers to leave in float");
DEFINE_double(max_error, 100 * wrenlite::quantize::kDefaultMaxError,
              "for --quantize: the error allowed, in percent of an output's spread");

namespace wrenlite::tool {
namespace {

/// Any other would have no effect.
void require_only_related_flags() {
  constexpr std::array kRelated = {"quantize",    "calibration",
                                   "keep_float",  "resize",
                                   "white",       "mean",
                                   "std",         "bgr",
                                   "multithread", "multithread_default",
                                   "cipher",      "has_compression",
                                   "verbose",     "flagfile",
                                   "max_error"};
  std::vector<gflags::CommandLineFlagInfo> flags;
  gflags::GetAllFlags(&flags);
  for (const gflags::CommandLineFlagInfo& flag : flags) {
    require(flag.is_default || std::count(kRelated.begin(), kRelated.end(), flag.name) > 0,
            "--{} cannot be combined with --quantize; use it on the file that is written",
            flag.name);
  }
}

}  // namespace

std::optional<QuantizeRequest> read_quantize_request() {
  require(FLAGS_quantize.empty() == FLAGS_calibration.empty(),
          "--quantize and --calibration need each other");
  require(FLAGS_keep_float.empty() || !FLAGS_quantize.empty(), "--keep_float needs --quantize");
  require(gflags::GetCommandLineFlagInfoOrDie("max_error").is_default || !FLAGS_quantize.empty(),
          "--max_error needs --quantize");
  if (FLAGS_quantize.empty()) return std::nullopt;
  require_only_related_flags();
  QuantizeRequest request{FLAGS_quantize, FLAGS_calibration, {}, FLAGS_max_error / 100};
  std::istringstream names(FLAGS_keep_float);
  for (std::string name; std::getline(names, name, ';');) request.float_layers.push_back(name);
  return request;
}

}  // namespace wrenlite::tool
