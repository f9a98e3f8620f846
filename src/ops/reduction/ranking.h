#pragma once

#include "graph/operator.h"

/// Operators that rank elements along an axis. All indices are int64.
namespace wrenlite::ops {

/// Inputs: x. Gives the index of the largest or smallest element; NaN beats every number.
struct ArgExtreme {
  static constexpr std::string_view name = "ArgExtreme";
  int64_t axis = 0;
  bool largest = true;
  bool keep_dims = true;
  /// Whether the last of equal numbers wins, not the first.
  bool last_of_equals = false;
  bool last_of_nans = false;

  bool operator==(const ArgExtreme&) const = default;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// Inputs: x, k. Gives the k largest or smallest values, best first, and their indices. NaN counts
/// as the largest value.
struct TopK {
  static constexpr std::string_view name = "TopK";
  int64_t axis = -1;
  bool largest = true;
  /// Whether equal values are listed from the highest index down.
  bool last_of_equals_first = false;

  bool operator==(const TopK&) const = default;
  void infer(InferContext& context) const;
  void layout(LayoutContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// MegEngine's TopK along the last axis. Inputs: x, k. A positive k takes the smallest values and
/// a negative one the largest, at most all there are. Ties are as in Argsort.
struct SignedTopK {
  static constexpr std::string_view name = "SignedTopK";
  /// Whether to give only the last of those values, without the axis.
  bool kth_only = false;

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: x. Gives the sorted values and their indices. The descending order is the reverse of
/// the ascending one, which is stable.
struct Argsort {
  static constexpr std::string_view name = "Argsort";
  int64_t axis = -1;
  bool descending = false;

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: values, their indices along `axis`, a tensor that lends the result's shape. Puts each
/// value at its index, and zeros elsewhere: the gradient of Argsort and TopK.
struct ArgsortBackward {
  static constexpr std::string_view name = "ArgsortBackward";
  int64_t axis = -1;

  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
