#pragma once

#include "graph/operator.h"
#include "ops/layers/window.h"

/// Operators that lay the windows of a 2-D convolution out as a tensor {N, C, OH, OW, KH, KW}.
namespace wrenlite::ops {

/// Inputs: x {N, C, H, W}, which is padded with zeros. Gives its patches.
struct Patches {
  static constexpr std::string_view name = "Patches";
  Dims kernel;
  WindowSpec window;

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// A StackedConv in which an output reads only the pixels that bear its own label.
/// Inputs: x, weights, the labels of x {N, H, W}, the labels of the result {N, OH, OW}.
struct LabelledConv {
  static constexpr std::string_view name = "LabelledConv";
  WindowSpec window;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops
