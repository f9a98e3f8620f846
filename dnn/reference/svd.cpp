#include <algorithm>
#include <cmath>
#include <numeric>

#include "dnn/core/arithmetic.h"
#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/reference/math_kernels.h"

namespace wrenlite::dnn {
namespace {

/// Each column of the matrix, followed by the same column of V, so that one rotation turns both.
class Columns {
 public:
  Columns(double* values, int64_t rows, int64_t count)
      : values_(values), rows_(rows), count_(count) {}

  double* operator[](int64_t column) const { return values_ + column * (rows_ + count_); }
  double dot(int64_t a, int64_t b) const {
    return std::inner_product((*this)[a], (*this)[a] + rows_, (*this)[b], 0.0);
  }

  /// Rotates two columns until they are orthogonal. Returns false if they already were.
  bool orthogonalize(int64_t a, int64_t b) const {
    checkpoint();
    constexpr double kTolerance = 1e-12;
    const double product = dot(a, b);
    if (!(std::abs(product) > kTolerance * std::sqrt(dot(a, a) * dot(b, b)))) return false;
    const double zeta = (dot(b, b) - dot(a, a)) / (2 * product);
    const double tangent = std::copysign(1.0, zeta) / (std::abs(zeta) + std::hypot(1.0, zeta));
    const double cosine = 1 / std::hypot(1.0, tangent);
    for (int64_t i = 0; i < rows_ + count_; ++i) {
      const double x = (*this)[a][i];
      const double y = (*this)[b][i];
      (*this)[a][i] = cosine * (x - tangent * y);
      (*this)[b][i] = cosine * (y + tangent * x);
    }
    return true;
  }

  /// Replaces a column that has vanished with one orthogonal to the unit columns before it.
  void complete(int64_t column) const {
    double* vector = (*this)[column];
    for (int64_t axis = 0; axis < rows_; ++axis) {
      checkpoint();
      for (int64_t i = 0; i < rows_; ++i) vector[i] = i == axis ? 1 : 0;
      for (int64_t other = 0; other < column; ++other) {
        const double overlap = dot(column, other);
        for (int64_t i = 0; i < rows_; ++i) vector[i] -= overlap * (*this)[other][i];
      }
      // The squared lengths for all axes sum to at least 1, so some axis passes this test.
      if (dot(column, column) * rows_ > 0.5) return;
    }
  }

 private:
  double* values_;
  int64_t rows_;
  int64_t count_;
};

/// Hestenes' one-sided Jacobi method. `work` holds (rows + columns) * columns values.
void singular_value_decomposition(const float* matrix, int64_t rows, int64_t columns, float* u,
                                  float* s, float* vt, double* work) {
  const Columns vectors(work, rows, columns);
  for (int64_t c = 0; c < columns; ++c) {
    for (int64_t r = 0; r < rows; ++r) vectors[c][r] = matrix[r * columns + c];
    for (int64_t r = 0; r < columns; ++r) vectors[c][rows + r] = r == c ? 1 : 0;
  }
  constexpr int kMaxSweeps = 60;
  bool rotated = true;
  for (int sweep = 0; sweep < kMaxSweeps && rotated; ++sweep) {
    rotated = false;
    for (int64_t a = 0; a < columns; ++a) {
      for (int64_t b = a + 1; b < columns; ++b) rotated = vectors.orthogonalize(a, b) || rotated;
    }
  }
  for (int64_t c = 0; c < columns; ++c) {
    checkpoint();
    int64_t longest = c;
    for (int64_t other = c + 1; other < columns; ++other) {
      if (vectors.dot(other, other) > vectors.dot(longest, longest)) longest = other;
    }
    if (longest != c) std::swap_ranges(vectors[c], vectors[c + 1], vectors[longest]);
    s[c] = static_cast<float>(std::sqrt(vectors.dot(c, c)));
    constexpr double kNegligible = 1e-12;
    if (s[c] <= kNegligible * s[0]) vectors.complete(c);
    const double length = std::sqrt(vectors.dot(c, c));
    for (int64_t r = 0; r < rows; ++r)
      u[r * columns + c] = static_cast<float>(vectors[c][r] /= length);
    std::copy_n(vectors[c] + rows, columns, vt + c * columns);
  }
}

}  // namespace

Kernel ReferenceMathKernels::svd(const SvdProblem& problem) const {
  require_selected<"operator", "Svd">();
  const int64_t size = problem.rows * problem.columns;
  const int64_t square = problem.columns * problem.columns;
  const auto run = [=](const Frame& frame) {
    for (int64_t i = 0; i < problem.count; ++i) {
      singular_value_decomposition(
          frame.in<float>(0) + i * size, problem.rows, problem.columns,
          frame.out<float>(0) + i * size, frame.out<float>(1) + i * problem.columns,
          frame.out<float>(2) + i * square, reinterpret_cast<double*>(frame.scratch));
    }
  };
  return {.run = run, .scratch_bytes = checked_mul(size + square, sizeof(double))};
}

}  // namespace wrenlite::dnn
