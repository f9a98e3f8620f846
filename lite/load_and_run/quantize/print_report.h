#pragma once

#include <string>

#include "quantize/report.h"

namespace wrenlite::tool {

/// `model` and `target` are the paths of the original and of the file that was written.
void print_report(const quantize::Report& report, const std::string& model,
                  const std::string& target, int64_t samples);

}  // namespace wrenlite::tool
