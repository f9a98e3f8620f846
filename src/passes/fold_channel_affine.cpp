// Folds what scales and shifts each channel of a convolution's result into its weights and bias:
// batch normalisation, and constants that are added, subtracted, multiplied or divided by.

#include <algorithm>
#include <cmath>
#include <utility>

#include "ops/elementwise/elementwise.h"
#include "ops/layers/conv.h"
#include "ops/layers/normalization.h"
#include "passes/exactness.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

using dnn::BinaryFunction;
using Channels = std::vector<double>;

/// y = x * scale + shift
struct Affine {
  Channels scale;
  Channels shift;
};

/// What is known of a convolution without knowing its input.
struct Filter {
  Tensor weights;
  int64_t channels = 0;
  int64_t groups = 1;
  bool transposed = false;
};

bool is_float32(const Tensor& tensor) { return tensor && tensor.dtype() == DType::f32; }

std::optional<Filter> foldable_filter(const Graph& graph, const Node& node) {
  const auto* conv = node.op.as<ops::Conv>();
  const auto* transposed = node.op.as<ops::ConvTranspose>();
  if ((!conv && !transposed) || node.outputs.size() != 1) return std::nullopt;
  Filter filter{graph.constant(node.input(1)), 0, conv ? conv->groups : transposed->groups, !conv};
  if (!(conv ? conv->activation : transposed->activation).is_identity() ||
      node.input(3) != kNoValue || !is_float32(filter.weights) ||
      filter.weights.shape().rank() < 3 || filter.weights.size() == 0 || filter.groups < 1 ||
      filter.weights.shape()[0] % filter.groups != 0) {
    return std::nullopt;
  }
  filter.channels = conv ? filter.weights.shape()[0] : filter.weights.shape()[1] * filter.groups;
  const Tensor bias = graph.constant(node.input(2));
  if (node.input(2) == kNoValue || (is_float32(bias) && bias.shape() == Shape{filter.channels}))
    return filter;
  return std::nullopt;
}

/// The constant's value for each channel, if it neither varies along another axis nor adds one.
std::optional<Channels> per_channel(const Tensor& constant, const Filter& filter) {
  const int rank = filter.weights.shape().rank();
  if (!is_float32(constant) || constant.shape().rank() > rank) return std::nullopt;
  if (constant.size() == 1) return Channels(filter.channels, constant.to_double());
  const int channel_axis = constant.shape().rank() - rank + 1;
  if (channel_axis < 0 || constant.shape()[channel_axis] != filter.channels ||
      constant.size() != filter.channels) {
    return std::nullopt;
  }
  return constant.to_doubles();
}

std::optional<Affine> arithmetic_as_affine(const Graph& graph, const Node& node, ValueId x,
                                           const Filter& filter) {
  const auto* binary = node.op.as<ops::Binary>();
  if (!binary || node.inputs.size() != 2) return std::nullopt;
  const bool x_is_first = node.inputs[0] == x;
  std::optional<Channels> c = per_channel(graph.constant(node.inputs[x_is_first ? 1 : 0]), filter);
  if (!c) return std::nullopt;
  const Channels zeros(filter.channels, 0);
  const Channels ones(filter.channels, 1);
  if (binary->function == BinaryFunction::add) return Affine{ones, *c};
  if (binary->function == BinaryFunction::mul) return Affine{*c, zeros};
  if (binary->function == BinaryFunction::sub && x_is_first) {
    for (double& value : *c) value = -value;
    return Affine{ones, *c};
  }
  if (binary->function == BinaryFunction::div && x_is_first) {
    for (double& value : *c) value = 1 / value;
    return Affine{*c, zeros};
  }
  return std::nullopt;
}

std::optional<Affine> batch_norm_as_affine(const Graph& graph, const Node& node,
                                           const Filter& filter) {
  const auto* norm = node.op.as<ops::BatchNorm>();
  if (!norm) return std::nullopt;
  std::array<Channels, 4> parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Tensor constant = graph.constant(node.input(i + 1));
    if (!is_float32(constant) || constant.size() != filter.channels) return std::nullopt;
    parameters[i] = constant.to_doubles();
  }
  auto& [scale, shift, mean, variance] = parameters;
  for (int64_t c = 0; c < filter.channels; ++c) {
    scale[c] /= std::sqrt(variance[c] + norm->epsilon);
    shift[c] -= mean[c] * scale[c];
  }
  return Affine{scale, shift};
}

/// Whether the weights can take the scale without overflowing, and nothing that the model tests for
/// would be flushed to zero in the convolution.
bool is_safe_to_fold(const Affine& affine, bool is_tested) {
  constexpr double kMargin = 0x1p60;
  const auto is_tiny = [&](double x) { return is_tested && x != 0 && std::fabs(x) < 1 / kMargin; };
  for (size_t c = 0; c < affine.scale.size(); ++c) {
    if (!(std::fabs(affine.scale[c]) < kMargin) || is_tiny(affine.scale[c]) ||
        is_tiny(affine.shift[c]))
      return false;
  }
  return true;
}

/// New weights, because another node may share the old ones.
Tensor scaled_weights(const Filter& filter, const Channels& scale) {
  if (std::all_of(scale.begin(), scale.end(), [](double s) { return s == 1; }))
    return filter.weights;
  const Shape& shape = filter.weights.shape();
  const AxisSplit split = split_axes(shape, 0, filter.transposed ? 2 : 1);
  Tensor scaled(filter.weights.type());
  const float* from = filter.weights.elements<float>().data();
  float* to = scaled.elements<float>().data();
  for (int64_t row = 0; row < split.length; ++row) {
    const int64_t group = row / (split.length / filter.groups);
    const double factor = scale[filter.transposed ? group * shape[1] + row % shape[1] : row];
    for (int64_t i = 0; i < split.inner; ++i) *to++ = static_cast<float>(*from++ * factor);
  }
  return scaled;
}

}  // namespace

void fold_channel_affine(Graph& graph) {
  const Uses uses(graph);
  const Exactness exactness(graph);
  for (Node& conv : graph.nodes) {
    const std::optional<Filter> filter = foldable_filter(graph, conv);
    if (!filter || exactness.needs_direct_sums(conv.outputs[0])) continue;
    const Tensor old_bias = graph.constant(conv.input(2));
    Affine total{Channels(filter->channels, 1),
                 old_bias ? old_bias.to_doubles() : Channels(filter->channels)};
    const ValueId unfolded = conv.outputs[0];

    for (int reader = 0; (reader = uses.only_reader(conv.outputs[0])) >= 0;) {
      Node& next = graph.nodes[reader];
      std::optional<Affine> affine = arithmetic_as_affine(graph, next, conv.outputs[0], *filter);
      if (!affine) affine = batch_norm_as_affine(graph, next, *filter);
      if (!affine || next.outputs.size() != 1 ||
          !is_safe_to_fold(*affine, exactness.is_tested(next.outputs[0])))
        break;
      for (int64_t c = 0; c < filter->channels; ++c) {
        total.scale[c] *= affine->scale[c];
        total.shift[c] = total.shift[c] * affine->scale[c] + affine->shift[c];
      }
      conv.outputs = std::exchange(next.outputs, {});
    }
    if (conv.outputs[0] == unfolded) continue;

    const ValueId old_weights = conv.inputs[1];
    conv.set_input(1, graph.add_constant(scaled_weights(*filter, total.scale)));
    conv.set_input(2, graph.add_constant(Tensor::of<float>(
                          {filter->channels}, {total.shift.begin(), total.shift.end()})));
    // Released now, so that the model is never held twice.
    if (uses.only_reader(old_weights) >= 0) graph.values[old_weights].constant = {};
  }
}

}  // namespace wrenlite::passes
