#include "dnn/cuda/cublas_product.h"

#include <algorithm>

#include "dnn/cuda/binding.h"

namespace wrenlite::dnn::cuda {
namespace {

using Preference = Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy>;

// Each attribute has one type, which the header gives. The library refuses any other size.
template <class T>
void set(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute, T value) {
  WRENLITE_CUDA_CALL(cublasLtMatrixLayoutSetAttribute, layout, attribute, &value, sizeof value);
}

template <class T>
void set(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t attribute, T value) {
  WRENLITE_CUDA_CALL(cublasLtMatmulDescSetAttribute, operation, attribute, &value, sizeof value);
}

template <class T>
void set(cublasLtMatmulPreference_t wishes, cublasLtMatmulPreferenceAttributes_t wish, T value) {
  WRENLITE_CUDA_CALL(cublasLtMatmulPreferenceSetAttribute, wishes, wish, &value, sizeof value);
}

cublasComputeType_t compute_type(Precision precision) {
  if (precision == Precision::tf32) return CUBLAS_COMPUTE_32F_FAST_TF32;
  return precision == Precision::float16 ? CUBLAS_COMPUTE_32F_FAST_16F : CUBLAS_COMPUTE_32F;
}

/// Room to split the sums 16 ways, within what NVIDIA recommends for older GPUs and for Hopper.
int64_t workspace_for(const ProductShape& shape) {
  const int64_t result_bytes = shape.batch * shape.m * shape.n * int64_t{sizeof(float)};
  return std::clamp<int64_t>(16 * result_bytes, 4 << 20, 32 << 20);
}

bool has_aligned_strides(const ProductShape& shape) {
  int64_t bits = 0;
  for (const MatrixBatch& matrices : {shape.a, shape.b, shape.y, shape.residual}) {
    bits |= matrices.pitch | matrices.batch_stride;
  }
  return bits * sizeof(float) % kVectorAlignment == 0;
}

}  // namespace

CublasProduct::CublasProduct(Gpu& gpu, Precision precision, const ProductShape& shape)
    : gpu_(gpu),
      precision_(precision),
      shape_(shape),
      workspace_bytes_(workspace_for(shape)),
      a_(describe(shape.a, shape.m, shape.k)),
      b_(describe(shape.b, shape.k, shape.n)),
      y_(describe(shape.y, shape.m, shape.n)),
      residual_(describe(shape.residual, shape.m, shape.n)),
      plain_(choose(CUBLASLT_EPILOGUE_DEFAULT, nullptr, alignof(float))) {}

CublasProduct::MatrixLayout CublasProduct::describe(const MatrixBatch& matrices, int64_t rows,
                                                    int64_t columns) const {
  if (!matrices.transposed) std::swap(rows, columns);
  auto layout = WRENLITE_CUDA_CREATE(MatrixLayout, cublasLtMatrixLayoutCreate, CUDA_R_32F, rows,
                                     columns, matrices.pitch);
  set<int32_t>(layout.get(), CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, shape_.batch);
  set<int64_t>(layout.get(), CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrices.batch_stride);
  return layout;
}

CublasProduct::Variant CublasProduct::choose(cublasLtEpilogue_t fused, const float* bias,
                                             uint32_t alignment) const {
  Variant variant{WRENLITE_CUDA_CREATE(Operation, cublasLtMatmulDescCreate,
                                       compute_type(precision_), CUDA_R_32F)};
  cublasLtMatmulDesc_t operation = variant.operation.get();
  set<int32_t>(operation, CUBLASLT_MATMUL_DESC_TRANSA,
               shape_.b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  set<uint32_t>(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, fused);
  // The heuristic takes the alignment of the bias from its address.
  if (bias != nullptr) set<const void*>(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);

  const auto wishes = WRENLITE_CUDA_CREATE(Preference, cublasLtMatmulPreferenceCreate);
  set<uint64_t>(wishes.get(), CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes_);
  for (const auto operand :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    set<uint32_t>(wishes.get(), operand, alignment);
  }
  std::array<cublasLtMatmulHeuristicResult_t, 4> ranked{};
  int found = 0;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(gpu_.cublas(), operation, b_.get(), a_.get(), residual_.get(),
                                     y_.get(), wishes.get(), ranked.size(), ranked.data(), &found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return variant;
  check(status, "cublasLtMatmulAlgoGetHeuristic");
  for (const cublasLtMatmulHeuristicResult_t& candidate : std::span(ranked).first(found)) {
    if (candidate.state == CUBLAS_STATUS_SUCCESS) variant.algorithms.push_back(candidate.algo);
  }
  return variant;
}

Epilogue CublasProduct::multiply(const float* a, const float* b, const Epilogue& epilogue, float* y,
                                 void* workspace) {
  const float* const residual = epilogue.residual != nullptr ? epilogue.residual : y;
  const float* const bias = is_aligned(epilogue.bias) ? epilogue.bias : nullptr;
  const cublasLtEpilogue_t fused =
      bias != nullptr ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
  const bool are_aligned = has_aligned_strides(shape_) && is_aligned(a) && is_aligned(b) &&
                           is_aligned(y) && is_aligned(residual);
  const std::pair<cublasLtEpilogue_t, uint32_t> key(
      fused, are_aligned ? kVectorAlignment : alignof(float));
  if (!variants_.contains(key)) variants_.emplace(key, choose(fused, bias, key.second));

  const float one = 1;
  // With a factor of 0, what y holds is not read.
  const float residual_factor = epilogue.residual != nullptr ? 1 : 0;
  const auto runs = [&](Variant& variant) {
    for (auto& algorithms = variant.algorithms; !algorithms.empty();) {
      const cublasStatus_t status =
          cublasLtMatmul(gpu_.cublas(), variant.operation.get(), &one, b, b_.get(), a, a_.get(),
                         &residual_factor, residual, residual == y ? y_.get() : residual_.get(), y,
                         y_.get(), algorithms.data(), workspace, workspace_bytes_, gpu_.stream());
      if (status != CUBLAS_STATUS_NOT_SUPPORTED) {
        check(status, "cublasLtMatmul");
        return true;
      }
      algorithms.erase(algorithms.begin());
    }
    return false;
  };
  Variant& variant = variants_.at(key);
  if (bias != nullptr)
    set<const void*>(variant.operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  if (runs(variant))
    return {bias != nullptr ? nullptr : epilogue.bias, nullptr, epilogue.activation};
  if (!runs(plain_)) check(CUBLAS_STATUS_NOT_SUPPORTED, "cublasLtMatmul");
  return {epilogue.bias, nullptr, epilogue.activation};
}

}  // namespace wrenlite::dnn::cuda
