#include "quantize/tame_outliers.h"

#include <algorithm>
#include <cmath>

#include "ops/elementwise/elementwise.h"
#include "ops/layers/matmul.h"
#include "quantize/probe.h"

namespace wrenlite::quantize {
namespace {

// The share of features that count as ordinary.
constexpr double kOrdinary = 0.9;
// Outliers that cost the others less than two bits are not worth another pass over the input.
constexpr float kLeastExcess = 4;
// The power of its excess that a feature hands on. Weights bear it better, with their many scales.
constexpr float kShareOfWeights = 0.75F;

struct Features {
  /// The largest magnitude of each.
  std::vector<float> peaks;
  int64_t rows = 0;
};

void add_rows(Features& features, const AxisSplit& split, const float* x) {
  features.peaks.resize(split.length);
  features.rows += split.outer * split.inner;
  for (int64_t outer = 0; outer < split.outer; ++outer) {
    for (float& peak : features.peaks) {
      for (int64_t i = 0; i < split.inner; ++i) peak = std::max(peak, std::fabs(*x++));
    }
  }
}

/// What to divide each feature by. Nothing is scaled up, since other inputs may use a feature that
/// the samples did not. Empty if there is no need.
std::vector<float> find_divisors(const Features& features) {
  const std::vector<float>& peaks = features.peaks;
  // In fewer rows, as of a classifier's input, it is chance which features stand out.
  if (peaks.empty() || features.rows < std::ssize(peaks)) return {};
  std::vector<float> sorted = peaks;
  std::sort(sorted.begin(), sorted.end());
  const float ordinary = sorted[static_cast<size_t>(kOrdinary * double(sorted.size() - 1))];
  const float excess = sorted.back() / ordinary;
  if (!std::isfinite(excess) || excess < kLeastExcess) return {};
  std::vector<float> divisors = peaks;
  for (float& value : divisors) value = std::pow(std::max(value / ordinary, 1.F), kShareOfWeights);
  return divisors;
}

/// Appends what `product` needs before it, and makes it read that.
void rescale(Graph& graph, Node& product, int depth_axis, const Features& features) {
  const Tensor weights = graph.constant(product.inputs[1]);
  const AxisSplit split = split_axes(weights.shape(), depth_axis, depth_axis + 1);
  std::vector<float> factors = find_divisors(features);
  if (std::ssize(factors) != split.length) return;

  const Tensor scaled = Tensor::copy_of(weights.view());
  for (int64_t i = 0; float& weight : scaled.elements<float>())
    weight *= factors[i++ / split.inner % split.length];
  for (float& factor : factors) factor = 1 / factor;
  graph.nodes.push_back(
      {ops::Binary{dnn::BinaryFunction::mul},
       {product.inputs[0], graph.add_constant(Tensor::of({split.length}, factors))},
       {graph.add_value({})},
       product.name});
  product.inputs[0] = graph.nodes.back().outputs[0];
  product.inputs[1] = graph.add_constant(scaled);
}

}  // namespace

Graph tame_outliers(const Graph& graph, const Placement& placement, const Samples& samples,
                    const SessionOptions& options) {
  Graph result = graph;
  result.nodes.clear();
  Graph probed = result;
  probed.outputs.clear();
  std::map<size_t, Features> features;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    if (placement.layers.contains(index) && node.op.as<ops::MatMul>()) {
      const auto look = [&seen = features[index]](const Layout& x, const dnn::Frame& frame) {
        add_rows(seen, x.split_in_memory(x.shape.resolve_axis(-1)), frame.in<float>(0));
      };
      add_probe(probed, look, {node.inputs[0]});
    }
    probed.nodes.push_back(node);
  }
  run_probes(std::move(probed), samples, "finding outliers", options);

  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    Node node = graph.nodes[index];
    if (features.contains(index))
      rescale(result, node, 1 - placement.layers.at(index).scaled_axis, features[index]);
    result.nodes.push_back(std::move(node));
  }
  return result;
}

}  // namespace wrenlite::quantize
