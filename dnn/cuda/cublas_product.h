#pragma once

#include <map>
#include <vector>

#include "dnn/cuda/gpu.h"

namespace wrenlite::dnn::cuda {

/// Evenly spaced float32 matrices, as cuBLASLt can address them.
struct MatrixBatch {
  /// From row to row; if transposed, from column to column.
  int64_t pitch = 0;
  int64_t batch_stride = 0;
  bool transposed = false;
};

/// y {m, n} = a {m, k} * b {k, n} + residual. Only b can be transposed, and no extent is 0.
struct ProductShape {
  int64_t batch = 1;
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  MatrixBatch a;
  MatrixBatch b;
  MatrixBatch y;
  MatrixBatch residual;
};

/// A batched product by cuBLASLt. That library is column-major, so it computes y' = b' * a', where
/// its bias, which has an entry per row, has one per column of y.
class CublasProduct {
 public:
  CublasProduct(Gpu& gpu, Precision precision, const ProductShape& shape);

  /// Whether cuBLASLt has an algorithm that works at any alignment.
  bool is_supported() const { return !plain_.algorithms.empty(); }
  int64_t workspace_bytes() const { return workspace_bytes_; }

  /// Returns the part of the epilogue that is left to do. It always adds the residual, which may
  /// be y, and never applies a ReLU, which would turn NaN into 0. The workspace is aligned to 256
  /// bytes.
  Epilogue multiply(const float* a, const float* b, const Epilogue& epilogue, float* y,
                    void* workspace);

 private:
  using MatrixLayout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;
  using Operation = Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy>;

  struct Variant {
    Operation operation;
    /// The best first. One that refuses to run is dropped.
    std::vector<cublasLtMatmulAlgo_t> algorithms;
  };

  MatrixLayout describe(const MatrixBatch& matrices, int64_t rows, int64_t columns) const;
  Variant choose(cublasLtEpilogue_t fused, const float* bias, uint32_t alignment) const;

  Gpu& gpu_;
  Precision precision_;
  ProductShape shape_;
  int64_t workspace_bytes_;
  MatrixLayout a_;
  MatrixLayout b_;
  MatrixLayout y_;
  MatrixLayout residual_;
  Variant plain_;
  /// By epilogue and alignment, which only a frame tells. A plan's first run, which is never
  /// recorded, has the same as all later ones.
  std::map<std::pair<cublasLtEpilogue_t, uint32_t>, Variant> variants_;
};

}  // namespace wrenlite::dnn::cuda
