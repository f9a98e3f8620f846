#pragma once

#include "dnn/core/indexing.h"
#include "graph/operator.h"

/// Reading and writing at many positions at once. Indices are integers of any type; they count
/// from the end if negative, and are an Error at run time if out of range.
namespace wrenlite::ops {

/// Inputs: x, indices of the same rank. Gives, at each position of the indices, the element of x
/// whose coordinate on `axis` is that index.
struct GatherElements {
  static constexpr std::string_view name = "GatherElements";
  int64_t axis = 0;

  static FloatRoles float_roles() { return {Flow::looks_up}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: x, indices whose last axis holds coordinates on the first axes of x after the batch.
struct GatherND {
  static constexpr std::string_view name = "GatherND";
  /// The number of leading axes that x and the indices share.
  int64_t batch_axes = 0;

  static FloatRoles float_roles() { return {Flow::looks_up}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

using dnn::Combine;

/// Inputs: x, indices, updates of the indices' shape. Writes where GatherElements would read.
struct ScatterElements {
  static constexpr std::string_view name = "ScatterElements";
  enum Input : size_t { kX, kIndices, kUpdates };
  int64_t axis = 0;
  Combine combine = Combine::replace;

  bool operator==(const ScatterElements&) const = default;
  static FloatRoles float_roles() { return {Flow::picks, 0b101}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: x, indices, updates. Writes where GatherND would read.
struct ScatterND {
  static constexpr std::string_view name = "ScatterND";
  using Input = ScatterElements::Input;
  Combine combine = Combine::replace;

  static FloatRoles float_roles() { return {Flow::picks, 0b101}; }
  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
