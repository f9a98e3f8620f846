#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/core/strided_loop.h"
#include "dnn/cpu/gemm.h"
#include "dnn/cpu/kernels.h"
#include "dnn/cpu/openblas.h"
#include "dnn/cpu/packed_weights.h"

namespace wrenlite::dnn::cpu {
namespace {

enum Operand { kY, kA, kB, kResidual };

constexpr int64_t kMostThinRows = 4;
constexpr int64_t kThinColumns = 512;

/// The matrices of a batched product, and their rows.
struct Batches {
  StridedLoop loop;
  StridedLoop::Axis rows;
  /// 1 if the innermost batch axis has become part of `rows`.
  int first_axis = 0;

  int64_t count() const { return loop.count(first_axis); }
};

/// Matrices that share one b and follow each other evenly are one taller matrix.
Batches find_batches(const MatMulProblem& p, const Layout& b) {
  Batches batches{{batch_layout(p.y), batch_layout(p.a), b, batch_layout(p.residual)},
                  {p.m(), {row_stride(p.y), row_stride(p.a), 0, row_stride(p.residual)}}};
  const StridedLoop::Axis& inner = batches.loop.axis(0);
  StridedLoop::Axis& rows = batches.rows;
  bool merges = inner.strides[kB] == 0 && inner.extent > 1;
  for (const Operand operand : {kY, kA, kResidual}) {
    merges = merges &&
             (rows.extent == 1 || inner.strides[operand] == rows.strides[operand] * rows.extent);
  }
  if (merges) {
    rows = {rows.extent * inner.extent, rows.extent == 1 ? inner.strides : rows.strides};
    batches.first_axis = 1;
  }
  return batches;
}

/// For a few rows, packing a b that changes in each call costs more than the tiles save.
Kernel thin_matmul(const MicroKernels& micro, const MatMulProblem& p, const Batches& batches,
                   int threads) {
  const int64_t rows = batches.rows.extent;
  const int64_t blocks = ceil_div(p.n(), kThinColumns);
  const int64_t team = useful_threads(
      double(batches.count() * micro.tile_rows) * double(p.k()) * double(p.n()), threads);
  ScratchPlan scratch;
  const auto all_sums = scratch.add<float>(rows * kThinColumns, threads);
  const auto run = [=, &micro, depth = p.k(), columns = p.n(), down = row_stride(p.b),
                    across = p.b.strides.back(), activation = p.activation](const Frame& frame) {
    const StridedLoop::Offsets& pitch = batches.rows.strides;
    for_each_task(frame, team > 1, batches.count() * blocks, [&](int64_t task, int thread) {
      const int64_t first = task % blocks * kThinColumns;
      const int64_t count = std::min(kThinColumns, columns - first);
      batches.loop.for_each(
          batches.first_axis, task / blocks, task / blocks + 1,
          [&](const StridedLoop::Offsets& at) {
            const Target sums{all_sums.in(frame, thread), kThinColumns};
            const Source same{sums.data, sums.pitch};
            (across == 1 ? micro.thin_product : micro.thin_product_transposed)(
                {{frame.in<float>(0) + at[kA], pitch[kA]},
                 {frame.in<float>(1) + at[kB] + first * across, across == 1 ? down : across},
                 sums,
                 rows,
                 depth,
                 count});
            for (const Source addend : {advanced(Source{frame.in<float>(2), 0}, 0, first),
                                        advanced(Source{frame.in<float>(3), pitch[kResidual]}, 0,
                                                 at[kResidual] + first)}) {
              if (addend.data != nullptr)
                micro.binary(BinaryFunction::add, {same}, {addend}, sums, rows, count);
            }
            micro.unary(activation, same, {frame.out<float>(0) + at[kY] + first, pitch[kY]}, rows,
                        count);
          });
    });
  };
  return {run, "thin", scratch.bytes()};
}

}  // namespace

Kernel TunedKernels::matmul(const MatMulProblem& p, int threads) const {
  if (p.y.dtype != DType::f32 || p.k() == 0) return ReferenceKernels::matmul(p, threads);
  if (Kernel other = openblas_if_chosen(micro_, p, policy_, threads); other.run) return other;
  if (kFusesAttention && !p.constant_b && p.m() <= kMostThinRows && has_contiguous_axis(p.b)) {
    const Batches batches = find_batches(p, batch_layout(p.b));
    if (batches.rows.extent <= kMostThinRows) return thin_matmul(micro_, p, batches, threads);
  }
  const Panels panels(micro_, p.k(), p.n());

  // A matrix of b that is only repeated is packed once.
  Layout distinct_b = batch_layout(p.b);
  for (int axis = 0; axis < distinct_b.shape.rank(); ++axis) {
    if (distinct_b.strides[axis] == 0) distinct_b.shape[axis] = 1;
  }
  Layout packed_b = Layout::dense(distinct_b);
  for (int64_t& stride : packed_b.strides) stride *= panels.size();

  ScratchPlan scratch;
  const auto pack = [panels, loop = StridedLoop{packed_b, distinct_b}, row_step = row_stride(p.b),
                     column_step = p.b.strides.back()](const float* b, float* packed) {
    loop.for_each(0, 0, loop.count(0), [&](const StridedLoop::Offsets& at) {
      panels.pack(b + at[1], row_step, column_step, {0, panels.depth()}, packed + at[0]);
    });
  };
  const bool is_whole =
      p.constant_b && p.constant_b.size() == distinct_b.shape.product() * p.k() * p.n();
  const PackedWeights weights(p.constant_b,
                              fmt::format("{} matrix {} {}", name(), p.b.shape, p.b.strides),
                              checked_mul(distinct_b.shape.product(), panels.size()), pack, scratch,
                              is_whole ? PackingKind::permutes : PackingKind::converts);
  const Batches batches = find_batches(p, packed_b);
  const GemmTasks tasks(micro_, batches.count(), batches.rows.extent, p.k(), panels, threads);

  const auto run = [=, activation = p.activation](const Frame& frame) {
    const float* packed = weights.get(frame, frame.in<float>(1));
    const StridedLoop::Offsets& pitch = batches.rows.strides;
    tasks.for_each(frame, [&](const GemmTasks::Task& task, int) {
      batches.loop.for_each(
          batches.first_axis, task.batch, task.batch + 1, [&](const StridedLoop::Offsets& at) {
            const int64_t row = task.rows.begin;
            const GemmRows a{.matrix = advanced(Source{frame.in<float>(0), pitch[kA]}, row, at[kA]),
                             .depth = panels.depth()};
            const Source residual =
                advanced(Source{frame.in<float>(3), pitch[kResidual]}, row, at[kResidual]);
            panels.multiply(a, task.rows.size(), packed + at[kB], task.panels,
                            {frame.in<float>(2), residual, activation},
                            advanced(Target{frame.out<float>(0), pitch[kY]}, row, at[kY]));
          });
    });
  };
  return {run, "gemm", scratch.bytes(), weights.as_input(1)};
}

}  // namespace wrenlite::dnn::cpu
