#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: x.
struct Softmax {
  static constexpr std::string_view name = "Softmax";
  /// Maximum, difference, exponential, sum and quotient.
  static constexpr double kOperationsPerElement = 5;
  int64_t axis = -1;
  bool logarithm = false;

  bool operator==(const Softmax&) const = default;
  static FloatRoles float_roles() { return {}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Gives the axes from `axis` on a mean of 0 and a variance of 1, then scales and shifts them.
/// Inputs: x, optional scale, optional bias, both with as many elements as those axes.
struct Normalize {
  static constexpr std::string_view name = "Normalize";
  int64_t axis = -1;
  float epsilon = 1e-5F;
  /// If false the mean is taken as 0, which gives RMS normalisation.
  bool centre = true;

  bool operator==(const Normalize&) const = default;
  FloatRoles float_roles() const;
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  double operation_count(const NodeOperands& operands) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: x, then the scale, bias, mean and variance of each channel (axis 1).
struct BatchNorm {
  static constexpr std::string_view name = "BatchNorm";
  float epsilon = 1e-5F;

  bool operator==(const BatchNorm&) const = default;
  static FloatRoles float_roles() { return {}; }
  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops
