#pragma once

#include <map>
#include <vector>

#include "lite/load_and_run/quantize/qdq_writer.h"
#include "lite/load_and_run/quantize/samples.h"
#include "runtime/options.h"

namespace wrenlite::tool {

/// Runs the float graph on the samples. Values that were not always finite get no scale.
ActivationScales find_scales(const Graph& graph, const Placement& placement, const Samples& samples,
                             const SessionOptions& options);

/// What quantising one layer does to its result, if all before it is exact.
struct LayerError {
  /// The mean that each channel loses, as far as it stands out from the noise.
  std::vector<double> bias_correction;
  /// The root mean square of the rest, relative to that of the result.
  double relative = 0;
};

/// By the node's index. It runs a quantised twin beside each layer.
std::map<size_t, LayerError> measure_layers(const Graph& graph, const Placement& placement,
                                            const ActivationScales& scales, const Samples& samples,
                                            const SessionOptions& options);

}  // namespace wrenlite::tool
