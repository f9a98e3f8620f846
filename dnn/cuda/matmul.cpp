// Fits a strided, broadcast product to cuBLASLt, which has one batch axis and no negative strides.

#include "dnn/cuda/binding.h"
#include "dnn/cuda/cublas_product.h"

namespace wrenlite::dnn::cuda {
namespace {

/// Not all of the library's kernels take a longer batch, which is one dimension of their grid.
constexpr int64_t kLongestBatch = 65535;

/// The one stride that walks the axes [first, last) in row-major order, or `if_single`.
std::optional<int64_t> even_stride(const Layout& layout, int first, int last, int64_t if_single) {
  int64_t stride = if_single;
  int64_t count = 1;
  for (int axis = last - 1; axis >= first; count *= layout.shape[axis--]) {
    if (layout.shape[axis] == 1) continue;
    if (count == 1) stride = layout.strides[axis];
    if (layout.strides[axis] != stride * count) return std::nullopt;
  }
  return stride;
}

/// The axes before `batch_axes` are the batch, the last is the columns, and the rest are the rows.
std::optional<MatrixBatch> as_batch(const Layout& layout, int batch_axes, bool may_transpose) {
  const int last = layout.shape.rank() - 1;
  const int64_t rows = layout.shape.slice(batch_axes, last).product();
  const int64_t columns = layout.shape.back();
  const std::optional<int64_t> batch_stride = even_stride(layout, 0, batch_axes, 0);
  const std::optional<int64_t> row_stride = even_stride(layout, batch_axes, last, columns);
  const int64_t column_stride = columns == 1 ? 1 : layout.strides.back();
  if (!batch_stride || *batch_stride < 0 || !row_stride) return std::nullopt;
  if (column_stride == 1 && *row_stride >= columns) return MatrixBatch{*row_stride, *batch_stride};
  if (may_transpose && (rows == 1 || *row_stride == 1) && column_stride >= rows) {
    return MatrixBatch{column_stride, *batch_stride, true};
  }
  return std::nullopt;
}

/// The operand's matrices, repeated as they are for a batch of that shape.
Layout over_batch(const Layout& operand, Shape batch) {
  batch.append(operand.shape.slice(operand.shape.rank() - 2, operand.shape.rank()));
  return {{operand.dtype, batch}, operand.broadcast_strides(batch)};
}

/// Matrices that share one b and follow each other evenly are one taller matrix.
bool is_one_matrix(const Layout& a, const Layout& b, const MatMulProblem& p) {
  return even_stride(b, 0, b.shape.rank() - 2, 0) == 0 && as_batch(a, 0, false) &&
         as_batch(p.y, 0, false) && as_batch(p.residual, 0, false);
}

/// An input as it is, or as a dense copy if the library cannot address it.
struct Factor {
  MatrixBatch matrices;
  std::optional<Staged> copy;

  Factor(const Layout& layout, int batch_axes, bool may_transpose, Scratch& scratch) {
    std::optional<MatrixBatch> given = as_batch(layout, batch_axes, may_transpose);
    if (!given) {
      const Layout dense = Layout::dense(layout);
      copy.emplace(layout, dense, dense.bytes(), scratch);
      given = as_batch(dense, batch_axes, false);
    }
    matrices = *given;
  }

  const float* get(Gpu& gpu, const Frame& frame, size_t input) const {
    return copy ? copy->fill(gpu, frame, frame.in<float>(input)) : frame.in<float>(input);
  }
};

Kernel by_library(const CudaKernels& kernels, const MatMulProblem& p) {
  const Shape batch = batch_layout(p.y).shape;
  const Layout a = over_batch(p.a, batch);
  const Layout b = over_batch(p.b, batch);
  const int batch_axes = is_one_matrix(a, b, p) ? 0 : batch.rank();
  const int64_t count = batch.slice(0, batch_axes).product();
  if (p.k() == 0 || count > kLongestBatch) return {};
  if (batch_axes > 0 && !(DeviceKernels::can_address(a) && DeviceKernels::can_address(b)))
    return {};

  Scratch scratch;
  const Factor left(a, batch_axes, false, scratch);
  const Factor right(b, batch.rank(), true, scratch);
  // If the library cannot write y or read the residual, the whole epilogue is ours.
  const std::optional<MatrixBatch> y = as_batch(p.y, batch_axes, false);
  const std::optional<MatrixBatch> residual = as_batch(p.residual, batch_axes, false);
  const bool writes_y = y && residual && (count == 1 || residual->batch_stride > 0);
  const Layout sums = writes_y ? p.y : Layout::dense(p.y);
  const MatrixBatch written = *as_batch(sums, batch_axes, false);
  const Scratch::Region own_sums = scratch.add(writes_y ? 0 : sums.bytes());

  const auto product = std::make_shared<CublasProduct>(
      kernels.gpu(), kernels.precision(),
      ProductShape{count, batch.product() / count * p.m(), p.n(), p.k(), left.matrices,
                   right.matrices, written, writes_y ? *residual : written});
  if (!product->is_supported()) return {};
  const Scratch::Region workspace = scratch.add(product->workspace_bytes());

  const auto run = [=, &gpu = kernels.gpu(), finish = Finisher(p.y, sums, p.residual),
                    activation = p.activation](const Frame& frame) {
    const Epilogue whole = epilogue_of(frame, activation);
    float* const target = writes_y ? frame.out<float>(0) : own_sums.in(frame);
    const Epilogue rest =
        product->multiply(left.get(gpu, frame, 0), right.get(gpu, frame, 1),
                          writes_y ? whole : Epilogue(), target, workspace.in(frame));
    finish(gpu, writes_y ? rest : whole, frame.out<float>(0), target);
  };
  return {DeviceWork{run}, "cublasLt", scratch.bytes()};
}

Kernel by_threads(Gpu& gpu, const MatMulProblem& p) {
  const int last = p.y.shape.rank() - 1;
  const Shape batch = batch_layout(p.y).shape;
  Layout rows{p.y, over_batch(p.a, batch).strides};
  Layout columns{p.y, over_batch(p.b, batch).strides};
  rows.strides[last] = columns.strides[last - 1] = 0;
  const DirectMatMul product{.walk = {p.y, rows, columns, p.residual},
                             .columns = {p.y, Layout::dense({DType::f32, {p.n()}})},
                             .depth = int32_t(p.k()),
                             .b_step = int32_t(row_stride(p.b))};
  const auto run = [&gpu, product, activation = p.activation](const Frame& frame) {
    DirectMatMul work = product;
    work.epilogue = epilogue_of(frame, activation);
    work.y = frame.out<float>(0);
    work.a = frame.in<float>(0);
    work.b = frame.in<float>(1);
    gpu.launch(work.walk.count(), work);
  };
  return {DeviceWork{run}, "cuda direct product"};
}

}  // namespace

Kernel CudaKernels::matmul(const MatMulProblem& p, int) const {
  if (p.a.dtype != DType::f32 || p.b.dtype != DType::f32) return {};
  Kernel kernel = by_library(*this, p);
  if (!kernel.run) kernel = by_threads(gpu_, p);
  return kernel;
}

}  // namespace wrenlite::dnn::cuda
