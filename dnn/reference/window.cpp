#include "dnn/core/budget.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/kernels.h"

namespace wrenlite::dnn {
namespace {

struct Position {
  int64_t image;
  int64_t z;
  int64_t y;
  int64_t x;
};

Position locate_output(const Window& w, int64_t pixel) {
  return {.image = pixel / w.output_pixels(),
          .z = pixel / (w.width.output * w.height.output) % w.depth.output,
          .y = pixel / w.width.output % w.height.output,
          .x = pixel % w.width.output};
}

/// The input position that a tap connects to an output position, or -1 if there is none.
int64_t tap_source(const WindowAxis& axis, int64_t position, int64_t tap, bool transposed) {
  int64_t source = axis.source(position, tap);
  if (transposed) {
    const int64_t scaled = position - axis.source(0, tap);
    source = scaled % axis.stride == 0 ? scaled / axis.stride : -1;
  }
  return axis.is_inside(source) ? source : -1;
}

/// Calls visit(tap, input pixel) for each tap of an output pixel that meets the input.
template <class Visit>
void for_each_tap(const Window& w, const Position& at, bool transposed, const Visit& visit) {
  // A window may be far larger than the input.
  const auto candidates = [&](const WindowAxis& axis, int64_t position) {
    return transposed ? IndexRange{0, axis.kernel} : axis.taps_inside(position);
  };
  const IndexRange planes = candidates(w.depth, at.z);
  const IndexRange rows = candidates(w.height, at.y);
  const IndexRange columns = candidates(w.width, at.x);
  for (int64_t kz = planes.begin; kz < planes.end; ++kz) {
    const int64_t z = tap_source(w.depth, at.z, kz, transposed);
    for (int64_t ky = rows.begin; z >= 0 && ky < rows.end; ++ky) {
      const int64_t y = tap_source(w.height, at.y, ky, transposed);
      for (int64_t kx = columns.begin; y >= 0 && kx < columns.end; ++kx) {
        const int64_t x = tap_source(w.width, at.x, kx, transposed);
        if (x < 0) continue;
        visit((kz * w.height.kernel + ky) * w.width.kernel + kx,
              ((at.image * w.depth.input + z) * w.height.input + y) * w.width.input + x);
      }
    }
  }
}

void convolve(const ConvProblem& p, bool transposed, const Frame& frame) {
  const float* bias = frame.in<float>(2);
  const float* residual = frame.in<float>(3);
  const int64_t taps = p.window.taps();
  const int64_t inputs = p.group_inputs();
  const int64_t outputs = p.group_outputs();
  const int64_t weight_step = transposed ? outputs * taps : taps;

  for (int64_t pixel = 0; pixel < p.batch * p.window.output_pixels(); ++pixel) {
    checkpoint();
    const Position at = locate_output(p.window, pixel);
    for (int64_t o = 0; o < p.out_channels; ++o) {
      const int64_t first_input = o / outputs * inputs;
      const float* weights = frame.in<float>(1) +
                             (transposed ? first_input * outputs + o % outputs : o * inputs) * taps;
      double sum = bias != nullptr ? bias[o] : 0;
      const auto add_tap = [&](int64_t tap, int64_t source) {
        const float* x = frame.in<float>(0) + source * p.x_pitch + first_input;
        for (int64_t i = 0; i < inputs; ++i) sum += double{x[i]} * weights[i * weight_step + tap];
      };
      if (inputs > 0) for_each_tap(p.window, at, transposed, add_tap);
      if (residual != nullptr) sum += residual[pixel * p.residual_pitch + o];
      frame.out<float>(0)[pixel * p.y_pitch + o] = formula::activate(p.activation, sum);
    }
  }
}

template <class T>
void pool_loop(const PoolProblem& p, const Frame& frame) {
  const Window& w = p.window;
  for (int64_t pixel = 0; pixel < p.batch * w.output_pixels(); ++pixel) {
    checkpoint();
    const Position at = locate_output(w, pixel);
    const int64_t divisor =
        p.divisor(w.depth, at.z) * p.divisor(w.height, at.y) * p.divisor(w.width, at.x);
    for (int64_t c = 0; c < p.channels; ++c) {
      Arithmetic<T> largest = formula::kLowest<Arithmetic<T>>;
      double sum = 0;
      for_each_tap(w, at, false, [&](int64_t, int64_t source) {
        const Arithmetic<T> x = frame.in<T>(0)[source * p.x_pitch + c];
        largest = formula::maximum(largest, x);
        sum += x;
      });
      frame.out<T>(0)[pixel * p.y_pitch + c] =
          p.mode == PoolMode::max ? T(largest) : formula::convert<T>(sum / divisor);
    }
  }
}

}  // namespace

Kernel ReferenceKernels::conv(const ConvProblem& problem, int) const {
  return {[problem](const Frame& frame) { convolve(problem, false, frame); }};
}

Kernel ReferenceKernels::conv_transpose(const ConvProblem& problem, int) const {
  return {[problem](const Frame& frame) { convolve(problem, true, frame); }};
}

Kernel ReferenceKernels::pool(const PoolProblem& problem) const {
  const auto run = visit_dtype(problem.dtype, []<class T>() { return &pool_loop<T>; });
  return {[run, problem](const Frame& frame) { run(problem, frame); }};
}

}  // namespace wrenlite::dnn
