#include "ops/math/determinant.h"

#include <algorithm>
#include <cmath>

#include "dnn/core/budget.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

/// Gaussian elimination with partial pivoting, which destroys the matrix.
double eliminate(double* a, int64_t n) {
  double product = 1;
  for (int64_t k = 0; k < n && product != 0; ++k) {
    checkpoint();
    int64_t pivot = k;
    for (int64_t i = k + 1; i < n; ++i) {
      if (std::abs(a[i * n + k]) > std::abs(a[pivot * n + k])) pivot = i;
    }
    if (pivot != k) std::swap_ranges(a + k * n, a + (k + 1) * n, a + pivot * n);
    product *= pivot == k ? a[k * n + k] : -a[k * n + k];
    for (int64_t i = k + 1; i < n; ++i) {
      const double factor = a[i * n + k] / a[k * n + k];
      for (int64_t j = k + 1; j < n; ++j) a[i * n + j] -= factor * a[k * n + j];
    }
  }
  return product;
}

}  // namespace

std::vector<Var> Determinant::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  require(is_float(x.dtype()), "expected floats, got {}", x.dtype());
  if (x.dtype() == DType::f64) return {};
  return {cast_like(context.builder().add(*this, {cast(x, DType::f64)}), x)};
}

void Determinant::infer(InferContext& context) const {
  const Shape x = context.input(0).shape;
  require(x.rank() >= 2 && x[x.rank() - 2] == x.back(), "the matrices {} are not square", x);
  context.set_output(0, {DType::f64, x.slice(0, x.rank() - 2)});
}

dnn::Kernel Determinant::bind(const BindContext& context) const {
  const int64_t n = context.input(0).shape.back();
  const auto run = [n, count = context.output(0).shape.product()](const dnn::Frame& frame) {
    auto* matrix = reinterpret_cast<double*>(frame.scratch);
    for (int64_t i = 0; i < count; ++i) {
      std::copy_n(frame.in<double>(0) + i * n * n, n * n, matrix);
      frame.out<double>(0)[i] = eliminate(matrix, n);
    }
  };
  return {.run = run, .scratch_bytes = n * n * element_bytes(DType::f64)};
}

}  // namespace wrenlite::ops
