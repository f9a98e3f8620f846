#pragma once

#include <map>
#include <vector>

#include "quantize/qdq_writer.h"
#include "quantize/samples.h"
#include "runtime/options.h"

namespace wrenlite::quantize {

/// Reading or writing an element takes about as long as this many multiplications.
inline constexpr double kWorkPerElement = 32;

/// Runs the float graph on the samples. Values that were not always finite get no scale.
ActivationScales find_scales(const Graph& graph, const Placement& placement, const Samples& samples,
                             const SessionOptions& options);

/// What quantising one layer does to its result, if all before it is exact.
struct LayerError {
  /// The mean that each channel loses, as far as it stands out from the noise.
  std::vector<double> bias_correction;
  /// The root mean square of the rest, relative to that of the result.
  double relative = 0;
  /// A rough measure of the layer's time in an average sample, in multiplications.
  double work = 0;
};

/// By the node's index. It runs a quantised twin beside each layer.
std::map<size_t, LayerError> measure_layers(const Graph& graph, const Placement& placement,
                                            const ActivationScales& scales, const Samples& samples,
                                            const SessionOptions& options);

struct Calibration {
  ActivationScales scales;
  std::map<size_t, LayerError> in_int8;
  /// Needed only if some layer computes in float.
  std::map<size_t, LayerError> with_int8_weights;

  const LayerError& error_of(size_t index, const Layer& layer) const {
    return (layer.computes_in_float ? with_int8_weights : in_int8).at(index);
  }
};

/// The graph with Quantize and Dequantize nodes where the placement has them, and corrected biases.
Graph write_quantized(const Graph& graph, const Placement& placement,
                      const Calibration& calibration);

}  // namespace wrenlite::quantize
