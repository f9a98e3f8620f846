#include "quantize/report.h"

#include <algorithm>

#include "dnn/core/format.h"

namespace wrenlite::quantize {

const PartReport& OutputReport::worst_part() const {
  return *std::max_element(parts.begin(), parts.end(), [](const auto& a, const auto& b) {
    return a.error_of_spread < b.error_of_spread;
  });
}

std::string OutputReport::title() const {
  return fmt::format("{} '{}'", is_output ? "output" : "value", name);
}

}  // namespace wrenlite::quantize
