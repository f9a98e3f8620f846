// cublasLtMatmul and its heuristic, as cublasLt.h describes them, for column-major float32.

#include <cublasLt.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "test/cuda/simulator/simulator.h"

using namespace wrenlite::simulator;

struct cublasLtContext {};

namespace {

/// What an algorithm was chosen for, in the entries of its `data`.
enum Choice { kAlignment, kBiasAlignment, kEpilogue, kWorkspace, kRank };

template <class T, class Object, class Attribute>
T get(cublasStatus_t (*getter)(Object, Attribute, void*, size_t, size_t*), Object object,
      Attribute attribute) {
  T value{};
  size_t written = 0;
  if (getter(object, attribute, &value, sizeof value, &written) != CUBLAS_STATUS_SUCCESS) abort();
  return value;
}

template <class T>
T get(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t attribute) {
  return get<T>(cublasLtMatmulDescGetAttribute, operation, attribute);
}

struct Matrices {
  int64_t rows;
  int64_t columns;
  int64_t leading;
  int64_t count;
  int64_t batch_stride;

  explicit Matrices(cublasLtMatrixLayout_t layout) {
    const auto getter = cublasLtMatrixLayoutGetAttribute;
    rows = get<uint64_t>(getter, layout, CUBLASLT_MATRIX_LAYOUT_ROWS);
    columns = get<uint64_t>(getter, layout, CUBLASLT_MATRIX_LAYOUT_COLS);
    leading = get<int64_t>(getter, layout, CUBLASLT_MATRIX_LAYOUT_LD);
    count = get<int32_t>(getter, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
    batch_stride = get<int64_t>(getter, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
  }

  bool operator==(const Matrices&) const = default;
  bool is_valid() const { return rows > 0 && columns > 0 && leading >= rows && batch_stride >= 0; }
  int64_t at(int64_t batch, int64_t row, int64_t column) const {
    return batch * batch_stride + column * leading + row;
  }
  int64_t bytes() const { return (at(count - 1, rows - 1, columns - 1) + 1) * 4; }
};

struct Product {
  Matrices a;
  Matrices b;
  Matrices c;
  Matrices d;
  bool transposes_a;
  uint32_t epilogue;
  const float* bias;

  Product(cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
          cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d)
      : a(a),
        b(b),
        c(c),
        d(d),
        transposes_a(get<int32_t>(operation, CUBLASLT_MATMUL_DESC_TRANSA) == CUBLAS_OP_T),
        epilogue(get<uint32_t>(operation, CUBLASLT_MATMUL_DESC_EPILOGUE)),
        bias(get<const float*>(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER)) {}

  bool has_bias() const { return (epilogue & CUBLASLT_EPILOGUE_BIAS) != 0; }

  bool is_valid() const {
    return a.is_valid() && b.is_valid() && c.is_valid() && d.is_valid() &&
           (transposes_a ? a.columns : a.rows) == d.rows &&
           (transposes_a ? a.rows : a.columns) == b.rows && b.columns == d.columns &&
           c.rows == d.rows && c.columns == d.columns && a.count == d.count && b.count == d.count &&
           c.count == d.count;
  }

  void compute(float alpha, const float* a_data, const float* b_data, float beta,
               const float* c_data, float* d_data) const {
    std::vector<float> row(b.rows);
    for (int64_t batch = 0; batch < d.count; ++batch) {
      for (int64_t i = 0; i < d.rows; ++i) {
        for (int64_t k = 0; k < b.rows; ++k) {
          row[k] = a_data[transposes_a ? a.at(batch, k, i) : a.at(batch, i, k)];
        }
        for (int64_t j = 0; j < d.columns; ++j) {
          float sum = alpha * dot(row.data(), b_data + b.at(batch, 0, j), b.rows);
          if (beta != 0) sum += beta * c_data[c.at(batch, i, j)];
          if (has_bias()) sum += bias[i];
          d_data[d.at(batch, i, j)] =
              (epilogue & CUBLASLT_EPILOGUE_RELU) ? std::fmax(sum, 0.0F) : sum;
        }
      }
    }
  }
};

}  // namespace

#define SIMULATED            \
  const Call call(__func__); \
  if (call.fails()) return CUBLAS_STATUS_EXECUTION_FAILED

cublasStatus_t cublasLtCreate(cublasLtHandle_t* lightHandle) {
  SIMULATED;
  if (breaks_a_capture()) return CUBLAS_STATUS_INTERNAL_ERROR;
  *lightHandle = new cublasLtContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t lightHandle) {
  SIMULATED;
  delete lightHandle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t /*lightHandle*/, cublasLtMatmulDesc_t operationDesc,
    cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc,
    cublasLtMatrixLayout_t Ddesc, cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int* returnAlgoCount) {
  SIMULATED;
  const Product product(operationDesc, Adesc, Bdesc, Cdesc, Ddesc);
  if (!product.is_valid() || requestedAlgoCount < 1) return CUBLAS_STATUS_INVALID_VALUE;
  if (variable("libraries refuse") != 0) return CUBLAS_STATUS_NOT_SUPPORTED;
  *returnAlgoCount = 0;
  if (variable("libraries refuse to fuse") != 0 && product.epilogue != CUBLASLT_EPILOGUE_DEFAULT) {
    return CUBLAS_STATUS_SUCCESS;
  }
  // It takes all that it is allowed: the whole workspace, and any alignment that was promised.
  const auto getter = cublasLtMatmulPreferenceGetAttribute;
  cublasLtMatmulHeuristicResult_t& best = heuristicResultsArray[(*returnAlgoCount)++];
  best = {.workspaceSize =
              get<uint64_t>(getter, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)};
  for (const auto operand :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    best.algo.data[kAlignment] =
        std::max<uint64_t>(best.algo.data[kAlignment], get<uint32_t>(getter, preference, operand));
  }
  best.algo.data[kBiasAlignment] = has_alignment(product.bias, 16) ? 16 : 4;
  best.algo.data[kEpilogue] = product.epilogue;
  best.algo.data[kWorkspace] = best.workspaceSize;
  if (requestedAlgoCount > 1) {
    heuristicResultsArray[(*returnAlgoCount)++] = best;
    heuristicResultsArray[1].algo.data[kRank] = 1;
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t /*lightHandle*/, cublasLtMatmulDesc_t computeDesc,
                              const void* alpha, const void* A, cublasLtMatrixLayout_t Adesc,
                              const void* B, cublasLtMatrixLayout_t Bdesc, const void* beta,
                              const void* C, cublasLtMatrixLayout_t Cdesc, void* D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t* algo,
                              void* workspace, size_t workspaceSizeInBytes, cudaStream_t stream) {
  SIMULATED;
  const Product p(computeDesc, Adesc, Bdesc, Cdesc, Ddesc);
  const auto suits = [&](const void* memory, const Matrices& matrices) {
    return is_on_gpu(stream, memory, matrices.bytes()) &&
           has_alignment(memory, algo->data[kAlignment]);
  };
  if (!p.is_valid() || !suits(A, p.a) || !suits(B, p.b) || !suits(C, p.c) || !suits(D, p.d) ||
      (C == D && p.c != p.d) || A == D || B == D || p.epilogue != algo->data[kEpilogue] ||
      (p.has_bias() && !(is_on_gpu(stream, p.bias, p.d.rows * 4) &&
                         has_alignment(p.bias, algo->data[kBiasAlignment]))) ||
      workspaceSizeInBytes < algo->data[kWorkspace] || !has_alignment(workspace, 256) ||
      !is_on_gpu(stream, workspace, workspaceSizeInBytes)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (int64_t(algo->data[kRank]) < variable("choices that cuBLASLt refuses to run"))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  variable("compute type") = get<int32_t>(computeDesc, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE);
  const auto kernel = [=, alpha = *static_cast<const float*>(alpha),
                       beta = *static_cast<const float*>(beta)] {
    std::memset(workspace, 0xff, std::min<size_t>(workspaceSizeInBytes, 4096));
    p.compute(alpha, static_cast<const float*>(A), static_cast<const float*>(B), beta,
              static_cast<const float*>(C), static_cast<float*>(D));
  };
  return enqueue(stream, kernel) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}
