#pragma once

#include "graph/operator.h"
#include "ops/layers/window.h"

/// Operators that trace a window's results back to the input.
namespace wrenlite::ops {

/// Inputs: x {N, C, space...}. Gives the flat index in x of what a maximum Pool would pick.
struct MaxPoolIndices {
  static constexpr std::string_view name = "MaxPoolIndices";
  Dims kernel;
  WindowSpec window;
  bool ceil_mode = false;
  /// Whether the first spatial axis, not the last, counts fastest in an index.
  bool column_major = false;

  bool operator==(const MaxPoolIndices&) const = default;
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: maxima, their row-major indices, optional shape of the result. Puts each back in its
/// place, among zeros.
struct MaxUnpool {
  static constexpr std::string_view name = "MaxUnpool";
  Dims kernel;
  WindowSpec window;

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Adds patches into an image. Inputs: the patches {N, C * taps, positions}, the image's spatial
/// extents, the kernel's. Without the last, the patches are {N, C, positions..., kernel...}, as
/// Patches gives them.
struct Col2Im {
  static constexpr std::string_view name = "Col2Im";
  WindowSpec window;

  bool operator==(const Col2Im&) const = default;
  /// It stays as it is only for a float32 matrix of patches in a CPU plan.
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
