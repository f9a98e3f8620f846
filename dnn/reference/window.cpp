#include "dnn/core/budget.h"
#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/kernels.h"
#include "dnn/reference/taps.h"

namespace wrenlite::dnn {
namespace {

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
    T* y = frame.out<T>(0) + pixel * p.y_pitch;
    if (p.mode == PoolMode::max) {
      std::fill_n(y, p.channels, T(formula::kLowest<Arithmetic<T>>));
      for_each_tap(w, at, false, [&](int64_t, int64_t source) {
        const T* x = frame.in<T>(0) + source * p.x_pitch;
        for (int64_t c = 0; c < p.channels; ++c)
          y[c] = T(formula::maximum(Arithmetic<T>(y[c]), Arithmetic<T>(x[c])));
      });
      continue;
    }
    const int64_t divisor =
        p.divisor(w.depth, at.z) * p.divisor(w.height, at.y) * p.divisor(w.width, at.x);
    for (int64_t c = 0; c < p.channels; ++c) {
      double sum = 0;
      for_each_tap(w, at, false, [&](int64_t, int64_t source) {
        sum += Arithmetic<T>(frame.in<T>(0)[source * p.x_pitch + c]);
      });
      y[c] = formula::convert<T>(sum / divisor);
    }
  }
}

}  // namespace

Kernel ReferenceKernels::conv(const ConvProblem& problem, int) const {
  return {[problem](const Frame& frame) { convolve(problem, false, frame); }};
}

Kernel ReferenceKernels::conv_transpose(const ConvProblem& problem, int) const {
  require_conv_transpose_user();
  return {[problem](const Frame& frame) { convolve(problem, true, frame); }};
}

Kernel ReferenceKernels::pool(const PoolProblem& problem) const {
  require_pool_user();
  const auto run = visit_selected_dtype(problem.dtype, []<class T>() { return &pool_loop<T>; });
  return {[run, problem](const Frame& frame) { run(problem, frame); }};
}

}  // namespace wrenlite::dnn
