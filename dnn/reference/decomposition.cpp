#include "dnn/reference/decomposition.h"

#include "dnn/core/budget.h"

#include <algorithm>
#include <cmath>
#include <numeric>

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
      // Over all axes these squares add up to at least 1.
      if (dot(column, column) * rows_ > 0.5) return;
    }
  }

 private:
  double* values_;
  int64_t rows_;
  int64_t count_;
};

}  // namespace

/// Gauss-Jordan elimination with partial pivoting, on the matrix with the identity beside it.
bool invert_matrix(const float* matrix, int64_t n, float* inverse, double* work) {
  const auto row = [&](int64_t index) { return work + index * 2 * n; };
  for (int64_t r = 0; r < n; ++r) {
    std::copy_n(matrix + r * n, n, row(r));
    for (int64_t c = 0; c < n; ++c) row(r)[n + c] = r == c ? 1 : 0;
  }
  for (int64_t c = 0; c < n; ++c) {
    checkpoint();
    int64_t best = c;
    for (int64_t r = c + 1; r < n; ++r) {
      if (std::abs(row(r)[c]) > std::abs(row(best)[c])) best = r;
    }
    if (best != c) std::swap_ranges(row(c), row(c + 1), row(best));
    const double pivot = row(c)[c];
    if (pivot == 0) return false;
    for (int64_t i = c; i < 2 * n; ++i) row(c)[i] /= pivot;
    for (int64_t r = 0; r < n; ++r) {
      const double factor = row(r)[c];
      for (int64_t i = c; i < 2 * n && r != c; ++i) row(r)[i] -= factor * row(c)[i];
    }
  }
  for (int64_t r = 0; r < n; ++r) std::copy_n(row(r) + n, n, inverse + r * n);
  return true;
}

/// Hestenes' one-sided Jacobi method.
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

}  // namespace wrenlite::dnn
