#include "dnn/cpu/openblas.h"

#if WRENLITE_WITH_OPENBLAS
#include <cblas.h>
#endif

#include <mutex>
#include <optional>

#include "dnn/core/process.h"
#include "dnn/core/strided_loop.h"

namespace wrenlite::dnn::cpu {
namespace {

/// OpenBLAS packs b again in every call, which this many rows pay for.
constexpr int64_t kRowsPerTask = 512;
/// A convolution's patches for one task stay under this.
constexpr int64_t kPatchFloats = 1 << 20;

/// The right operand of a product.
struct Factor {
  int64_t depth;
  int64_t columns;
  int64_t pitch;
  bool transposed;
};

#if WRENLITE_WITH_OPENBLAS
constexpr bool kIsLinked = true;

void sgemm(Source a, int64_t rows, const Factor& b, const float* weights, float* y) {
  // Our own pool shares out the work. A build of OpenBLAS without threads has no locks either.
  static const bool has_locks = (openblas_set_num_threads(1), openblas_get_parallel() != 0);
  static platform::ProcessMutex mutex;
  std::unique_lock turn(mutex, std::defer_lock);
  if (!has_locks) turn.lock();
  cblas_sgemm(CblasRowMajor, CblasNoTrans, b.transposed ? CblasTrans : CblasNoTrans, rows,
              b.columns, b.depth, 1, a.data, a.pitch, weights, b.pitch, 0, y, b.columns);
}
#else
constexpr bool kIsLinked = false;

void sgemm(Source, int64_t, const Factor&, const float*, float*) {}
#endif

bool fit_ints(std::initializer_list<int64_t> sizes) { return std::max(sizes) <= INT32_MAX; }

/// The epilogue comes after the whole sum, so that a large bias cannot swallow its terms.
void multiply(const MicroKernels& micro, Source a, int64_t rows, const Factor& b,
              const float* weights, const Epilogue& epilogue, float* sums, Target y) {
  sgemm(a, rows, b, weights, sums);
  const auto add = [&](Source terms) {
    if (terms.data == nullptr) return;
    micro.binary(BinaryFunction::add, {{sums, b.columns}}, {terms}, {sums, b.columns}, rows,
                 b.columns);
  };
  add({epilogue.bias, 0});
  add(epilogue.addend);
  micro.unary(epilogue.activation, {sums, b.columns}, y, rows, b.columns);
}

std::optional<Factor> as_factor(const MatMulProblem& p) {
  const int64_t down = p.k() == 1 ? p.n() : row_stride(p.b);
  const int64_t across = p.n() == 1 ? 1 : p.b.strides.back();
  if (across == 1 && down >= p.n()) return Factor{p.k(), p.n(), down, false};
  if ((p.k() == 1 || down == 1) && across >= p.k()) return Factor{p.k(), p.n(), across, true};
  return std::nullopt;
}

/// Writes what the weights of one group meet at an output pixel, in their order.
void copy_patch(const ConvProblem& p, const float* x, int64_t pixel, float* patch) {
  const auto& [depth, height, width] = p.window;
  const int64_t image = pixel / p.window.output_pixels();
  const int64_t line = pixel / width.output;
  const int64_t taps = p.window.taps();
  const int64_t channels = p.group_inputs();
  for (int64_t tap = 0; tap < taps; ++tap) {
    const int64_t filter_line = tap / width.kernel;
    const int64_t z =
        depth.source(line / height.output % depth.output, filter_line / height.kernel);
    const int64_t row = height.source(line % height.output, filter_line % height.kernel);
    const int64_t column = width.source(pixel % width.output, tap % width.kernel);
    const bool is_inside = depth.is_inside(z) && height.is_inside(row) && width.is_inside(column);
    const int64_t first =
        is_inside
            ? (((image * depth.input + z) * height.input + row) * width.input + column) * p.x_pitch
            : 0;
    for (int64_t c = 0; c < channels; ++c) patch[c * taps + tap] = is_inside ? x[first + c] : 0;
  }
}

}  // namespace

bool has_openblas() { return kIsLinked; }

Kernel openblas_kernel(const MicroKernels& micro, const MatMulProblem& p, int threads) {
  if (!kIsLinked) return {};
  const std::optional<Factor> b = as_factor(p);
  const int64_t a_pitch = p.m() == 1 ? p.k() : row_stride(p.a);
  if (!b || a_pitch < p.k() || !fit_ints({a_pitch, b->pitch, p.n()})) return {};
  const StridedLoop batches{batch_layout(p.y), batch_layout(p.a), batch_layout(p.b),
                            batch_layout(p.residual)};
  const int64_t parts =
      std::min(p.m(), std::max(ceil_div(p.m(), kRowsPerTask), ceil_div(threads, batches.count(0))));
  ScratchPlan scratch;
  const auto sums = scratch.add<float>(ceil_div(p.m(), parts) * p.n(), threads);

  const auto run = [=, &micro, m = p.m(), y_pitch = row_stride(p.y),
                    residual_pitch = row_stride(p.residual),
                    activation = p.activation](const Frame& frame) {
    frame.pool->parallel_for(batches.count(0) * parts, [&](int64_t task, int thread) {
      const IndexRange rows = part_of(m, parts, task % parts);
      batches.for_each(0, task / parts, task / parts + 1, [&](const StridedLoop::Offsets& at) {
        const Source residual{frame.in<float>(3), residual_pitch};
        multiply(micro, advanced(Source{frame.in<float>(0), a_pitch}, rows.begin, at[1]),
                 rows.size(), *b, frame.in<float>(1) + at[2],
                 {frame.in<float>(2), advanced(residual, rows.begin, at[3]), activation},
                 sums.in(frame, thread),
                 advanced(Target{frame.out<float>(0), y_pitch}, rows.begin, at[0]));
      });
    });
  };
  return {run, "openblas", scratch.bytes()};
}

Kernel openblas_kernel(const MicroKernels& micro, const ConvProblem& p, int threads) {
  const int64_t depth = p.group_inputs() * p.window.taps();
  // A depthwise layer has no product to speak of.
  const bool is_depthwise = p.groups > 1 && p.group_inputs() == 1;
  if (!kIsLinked || is_depthwise || !fit_ints({depth, p.out_channels})) return {};
  const Factor b{depth, p.group_outputs(), depth, true};
  const int64_t pixels = p.batch * p.window.output_pixels();
  const int64_t most_rows = std::clamp<int64_t>(kPatchFloats / depth, 1, kRowsPerTask);
  const int64_t parts = std::min(pixels, round_up(ceil_div(pixels, most_rows), threads));
  ScratchPlan scratch;
  const auto patches = scratch.add<float>(ceil_div(pixels, parts) * depth, threads);
  const auto sums = scratch.add<float>(ceil_div(pixels, parts) * b.columns, threads);

  const auto run = [=, &micro](const Frame& frame) {
    const Epilogue epilogue{
        frame.in<float>(2), {frame.in<float>(3), p.residual_pitch}, p.activation};
    frame.pool->parallel_for(parts * p.groups, [&](int64_t task, int thread) {
      const IndexRange rows = part_of(pixels, parts, task / p.groups);
      const int64_t group = task % p.groups;
      for (int64_t row = 0; row < rows.size(); ++row) {
        copy_patch(p, frame.in<float>(0) + group * p.group_inputs(), rows.begin + row,
                   patches.in(frame, thread) + row * depth);
      }
      const int64_t first = group * b.columns;
      multiply(micro, {patches.in(frame, thread), depth}, rows.size(), b,
               frame.in<float>(1) + first * depth, advanced(epilogue, rows.begin, first),
               sums.in(frame, thread),
               advanced(Target{frame.out<float>(0), p.y_pitch}, rows.begin, first));
    });
  };
  return {run, "openblas", scratch.bytes()};
}

}  // namespace wrenlite::dnn::cpu
