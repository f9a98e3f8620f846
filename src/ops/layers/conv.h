#pragma once

#include "graph/operator.h"
#include "ops/layers/window.h"

namespace wrenlite::ops {

/// activation(conv(x, weights) + bias + residual).
/// Inputs: x {N, C, space...}, weights {O, C / groups, kernel...}, optional bias {O}, optional
/// residual of the result's shape.
struct Conv {
  static constexpr std::string_view name = "Conv";
  enum Input : size_t { kX, kWeights, kBias, kResidual };
  WindowSpec window;
  int64_t groups = 1;
  dnn::Activation activation;

  bool operator==(const Conv&) const = default;
  FloatRoles float_roles() const;
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// As Conv, but the weights are {C, O / groups, kernel...} and the padding is cut off the result.
struct ConvTranspose {
  static constexpr std::string_view name = "ConvTranspose";
  using Input = Conv::Input;
  WindowSpec window;
  int64_t groups = 1;
  dnn::Activation activation;
  /// Added to the end of each spatial axis.
  Dims output_padding;
  /// If given, the spatial extents of the result; they then decide the padding.
  Dims output_extents;

  bool operator==(const ConvTranspose&) const = default;
  /// With the padding and the outputs that the attributes come to.
  dnn::Window window_for(const Shape& x, const Shape& weights) const;
  FloatRoles float_roles() const;
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Input 0, the result and input `residual`, if there is one, are channels-last images.
void lay_out_convolution(LayoutContext& context, size_t residual);

/// The operation count if each element of `image` meets one slice of the weights' first axis.
double convolution_count(const Shape& image, const Shape& weights);

/// The problem of a convolution without a residual.
dnn::ConvProblem describe_convolution(const Layout& x, const Layout& y, const dnn::Window& window,
                                      int64_t groups, const dnn::Activation& activation,
                                      const Tensor& constant_weights);

}  // namespace wrenlite::ops
