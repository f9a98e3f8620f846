#pragma once

#include <cstdint>

/// Factorisations of one dense, row-major matrix. They work in double.
namespace wrenlite::dnn {

/// Returns false if the matrix is singular. `work` holds 2 * n * n values.
bool invert_matrix(const float* matrix, int64_t n, float* inverse, double* work);

/// matrix = u * diag(s) * vt, for rows >= columns, with s descending. `u` is rows x columns and
/// `vt` is square; both have orthonormal vectors. `work` holds (rows + columns) * columns values.
void singular_value_decomposition(const float* matrix, int64_t rows, int64_t columns, float* u,
                                  float* s, float* vt, double* work);

}  // namespace wrenlite::dnn
