#pragma once

#include "quantize/calibrate.h"
#include "quantize/quantize.h"

namespace wrenlite::quantize {

struct Choice {
  Placement placement;
  /// Measured on all samples.
  std::vector<OutputReport> outputs;
};

/// Adds to the `fixed` exemptions until the outputs are within the limit, at the least cost in time
/// and size that it finds, and completes `calibration` for them. An Error if that leaves little.
Choice choose_placement(const Graph& graph, const Exemptions& fixed, Calibration& calibration,
                        const Samples& samples, const QuantizeOptions& options);

}  // namespace wrenlite::quantize
