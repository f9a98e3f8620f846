#include <algorithm>
#include <cmath>

#include "dnn/core/arithmetic.h"
#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/reference/math_kernels.h"

namespace wrenlite::dnn {
namespace {

enum class Elimination : uint8_t {
  gauss,         ///< clears a column below its pivot
  gauss_jordan,  ///< divides the pivot's row by the pivot, and clears the column above it too
};

struct Matrix {
  double* values;
  int64_t rows;
  int64_t columns;

  double* operator[](int64_t row) const { return values + row * columns; }
};

/// In pairs, which the compiler makes vectors of.
inline void subtract_multiple(const double* __restrict x, double factor, double* __restrict y,
                              int64_t count) {
  if (count % 2 != 0) *y++ -= factor * *x++;
  for (int64_t pair = 0; pair < count / 2; ++pair) {
    y[2 * pair] -= factor * x[2 * pair];
    y[2 * pair + 1] -= factor * x[2 * pair + 1];
  }
}

/// One step of elimination with partial pivoting. Only the columns after `k` are updated.
/// Returns the pivot, negated if rows were swapped.
template <Elimination Method>
double eliminate_column(Matrix a, int64_t k) {
  checkpoint();
  int64_t best = k;
  double largest = std::abs(a[k][k]);
  for (int64_t r = k + 1; r < a.rows; ++r) {
    best = std::abs(a[r][k]) > largest ? r : best;
    largest = std::max(largest, std::abs(a[r][k]));
  }
  if (best != k) std::swap_ranges(a[k], a[k + 1], a[best]);
  const double pivot = a[k][k];
  if (Method == Elimination::gauss_jordan) {
    for (int64_t c = k + 1; c < a.columns; ++c) a[k][c] /= pivot;
  }
  for (int64_t r = Method == Elimination::gauss ? k + 1 : 0; r < a.rows; ++r) {
    if (r == k) continue;
    const double factor = Method == Elimination::gauss ? a[r][k] / pivot : a[r][k];
    subtract_multiple(a[k] + k + 1, factor, a[r] + k + 1, a.columns - k - 1);
  }
  return best == k ? pivot : -pivot;
}

/// `work` holds n * n values.
double determinant_of(const double* x, int64_t n, double* work) {
  std::copy_n(x, n * n, work);
  double product = 1;
  for (int64_t k = 0; k < n && product != 0; ++k) {
    product *= eliminate_column<Elimination::gauss>({work, n, n}, k);
  }
  return product;
}

/// Returns false if the matrix is singular. `work` holds it with the identity beside it.
bool invert(const float* x, int64_t n, float* inverse, double* work) {
  const Matrix a{work, n, 2 * n};
  for (int64_t r = 0; r < n; ++r) {
    std::copy_n(x + r * n, n, a[r]);
    for (int64_t c = 0; c < n; ++c) a[r][n + c] = r == c ? 1 : 0;
  }
  for (int64_t k = 0; k < n; ++k) {
    if (eliminate_column<Elimination::gauss_jordan>(a, k) == 0) return false;
  }
  for (int64_t r = 0; r < n; ++r) std::copy_n(a[r] + n, n, inverse + r * n);
  return true;
}

}  // namespace

Kernel ReferenceMathKernels::determinant(const DeterminantProblem& problem) const {
  require_selected<"operator", "Determinant">();
  const int64_t elements = problem.size * problem.size;
  const auto run = [=](const Frame& frame) {
    for (int64_t i = 0; i < problem.count; ++i) {
      frame.out<double>(0)[i] = determinant_of(frame.in<double>(0) + i * elements, problem.size,
                                               reinterpret_cast<double*>(frame.scratch));
    }
  };
  return {.run = run, .scratch_bytes = checked_mul(elements, sizeof(double))};
}

Kernel ReferenceMathKernels::matrix_inverse(const MatrixInverseProblem& problem) const {
  require_selected<"operator", "MatrixInverse">();
  const int64_t elements = problem.size * problem.size;
  const auto run = [=](const Frame& frame) {
    for (int64_t i = 0; i < problem.count; ++i) {
      const bool is_regular =
          invert(frame.in<float>(0) + i * elements, problem.size,
                 frame.out<float>(0) + i * elements, reinterpret_cast<double*>(frame.scratch));
      require(is_regular, "matrix {} is singular", i);
    }
  };
  return {.run = run, .scratch_bytes = checked_mul(2 * elements, sizeof(double))};
}

}  // namespace wrenlite::dnn
