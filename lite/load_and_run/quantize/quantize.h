#pragma once

#include "lite/load_and_run/options.h"
#include "lite/load_and_run/quantize/request.h"

namespace wrenlite::tool {

/// --quantize: calibrates, writes the int8 model, and prints how it compares with the original.
void quantize_model(const Options& options, const QuantizeRequest& request);

}  // namespace wrenlite::tool
