#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wrenlite::quantize {

/// Elements of an output that share a scale, such as a detector's boxes or its class scores.
struct PartReport {
  /// Such as "4 to 83 on axis 1". Empty if the part is the whole output.
  std::string indices;
  /// The root mean square of the difference, relative to that of the float result.
  double error = 0;
  /// The same, relative to the float result's standard deviation. This is what is limited.
  double error_of_spread = 0;
};

struct OutputReport {
  std::string name;
  /// False for a value that is judged in place of outputs that ArgMax, TopK or NMS select from it.
  bool is_output = true;
  std::vector<PartReport> parts;
  double largest_difference = 0;
  /// If the output looks like the scores of classes: its rows, and those that kept their top class.
  int64_t rows = 0;
  int64_t same_top_class = 0;
  /// Samples for which its shape changed. They count as wholly wrong.
  int64_t other_shapes = 0;

  const PartReport& worst_part() const;
  /// Such as "output 'y'".
  std::string title() const;
};

enum class LayerForm : uint8_t {
  int8,
  /// Float arithmetic, on weights that are stored as int8.
  int8_weights,
  float32,
};

struct LayerReport {
  std::string name;
  LayerForm form = LayerForm::int8;
  /// Whether it is not in int8 because the outputs suffered from that.
  bool is_sensitive = false;
  /// Whether it is in float because its input was empty, or held NaN or an infinity.
  bool lacks_range = false;
  /// What it loses in int8 when all before it is exact, relative to its result.
  double error = 0;
};

/// How a quantised graph compares with the float one, on the samples.
struct Report {
  /// Convolutions, matrix products and embeddings, in the graph's order.
  std::vector<LayerReport> layers;
  std::vector<OutputReport> outputs;
  /// The float graph's constants.
  int64_t float_bytes = 0;
  /// The fastest of several runs on the first sample, on this processor.
  double float_seconds = 0;
  double quantized_seconds = 0;

  /// Whether it gains more than timings vary by.
  bool is_faster() const { return float_seconds > 1.05 * quantized_seconds; }
};

}  // namespace wrenlite::quantize
