#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: square float32 matrices {..., n, n}. A singular one is an Error.
struct MatrixInverse {
  static constexpr std::string_view name = "MatrixInverse";

  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// The thin singular value decomposition, with k = min(m, n). Inputs: float32 matrices {..., m, n}.
/// Gives U {..., m, k}, the singular values {..., k} from the largest down, and V transposed
/// {..., k, n}. The sign of each pair of singular vectors is arbitrary.
struct Svd {
  static constexpr std::string_view name = "Svd";

  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

/// numpy's diag. Inputs: a matrix, whose diagonal it gives, or a vector to put on one.
struct Diagonal {
  static constexpr std::string_view name = "Diagonal";
  /// Positive above the main diagonal.
  int64_t offset = 0;

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// Inputs: a and b, which hold vectors of 3 elements along their axes.
struct CrossProduct {
  static constexpr std::string_view name = "CrossProduct";
  int64_t axis_a = -1;
  int64_t axis_b = -1;
  int64_t axis_result = -1;

  std::vector<Var> expand(const ExpandContext& context) const;
};

}  // namespace wrenlite::ops
