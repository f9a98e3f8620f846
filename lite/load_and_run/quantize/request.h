#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wrenlite::tool {

/// The flags of --quantize, checked.
struct QuantizeRequest {
  std::string target;
  std::string samples;
  std::vector<std::string> float_layers;
  /// As a fraction.
  double max_error = 0;
};

/// After the command line has been parsed. Empty unless it has --quantize.
std::optional<QuantizeRequest> read_quantize_request();

}  // namespace wrenlite::tool
