#include <algorithm>
#include <cmath>

#include "dnn/core/arithmetic.h"
#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/reference/math_kernels.h"

namespace wrenlite::dnn {
namespace {

/// Finds the probabilities p that minimise p' Q p, by the second method of Wu, Lin and Weng,
/// "Probability Estimates for Multi-class Classification by Pairwise Coupling". It stops early, as
/// LIBSVM does, because that shows in the third digit of the results.
void couple_pairs(const float* q, int64_t classes, float* qp, float* p) {
  constexpr int kMostSweeps = 100;
  const float tolerance = 0.005F / static_cast<float>(classes);
  std::fill_n(p, classes, 1 / static_cast<float>(classes));
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    if (sweep % 8 == 7) checkpoint();
    float pqp = 0;
    for (int64_t i = 0; i < classes; ++i) {
      float sum = 0;
      for (int64_t j = 0; j < classes; ++j) sum += q[i * classes + j] * p[j];
      qp[i] = sum;
      pqp += p[i] * sum;
    }
    if (std::all_of(qp, qp + classes, [&](float x) { return std::fabs(x - pqp) < tolerance; }))
      return;
    for (int64_t i = 0; i < classes; ++i) {
      const float* row = q + i * classes;
      const float step = (pqp - qp[i]) / row[i];
      const float shrink = 1 / (1 + step);
      p[i] += step;
      pqp = (pqp + step * (step * row[i] + 2 * qp[i])) * shrink * shrink;
      for (int64_t j = 0; j < classes; ++j) {
        qp[j] = (qp[j] + step * row[j]) * shrink;
        p[j] *= shrink;
      }
    }
  }
}

/// `scratch` holds classes + 1 rows of `classes` floats.
void decide_row(int64_t classes, const Frame& frame, int64_t row, float* scratch) {
  enum { kTerms, kOffsets, kSlopes, kIntercepts };
  constexpr float kLeastProbability = 1e-7F;
  const int64_t others = classes - 1;
  const float* terms = frame.in<float>(kTerms) + row * classes * others;
  const bool has_probabilities = frame.inputs[kSlopes] != nullptr;
  float* y = frame.out<float>(1) + row * (has_probabilities ? classes : classes * others / 2);
  float* votes = scratch;
  float* q = scratch + classes;
  std::fill_n(scratch, has_probabilities ? classes * (classes + 1) : classes, 0);
  for (int64_t i = 0, pair = 0; i < classes; ++i) {
    for (int64_t j = i + 1; j < classes; ++j, ++pair) {
      const float decision =
          terms[i * others + j - 1] + terms[j * others + i] + frame.in<float>(kOffsets)[pair];
      ++votes[decision > 0 ? i : j];
      if (!has_probabilities) {
        y[pair] = decision;
        continue;
      }
      const float exponent =
          decision * frame.in<float>(kSlopes)[pair] + frame.in<float>(kIntercepts)[pair];
      const float of_i =
          std::clamp(1 / (1 + std::exp(exponent)), kLeastProbability, 1 - kLeastProbability);
      const float of_j = 1 - of_i;
      q[i * classes + i] += of_j * of_j;
      q[j * classes + j] += of_i * of_i;
      q[i * classes + j] = q[j * classes + i] = -of_i * of_j;
    }
  }
  frame.out<int64_t>(0)[row] = std::max_element(votes, votes + classes) - votes;
  if (has_probabilities) couple_pairs(q, classes, scratch, y);
}

}  // namespace

Kernel ReferenceMathKernels::one_vs_one(const OneVsOneProblem& p, int threads) const {
  require_selected<"operator", "OneVsOne">();
  constexpr int64_t kTermsPerTask = 1024;
  const int64_t floats = round_up(checked_mul(p.classes, p.classes + 1), kBufferAlignment);
  const int64_t task_rows = ceil_div(kTermsPerTask, p.classes * p.classes);
  const auto run = [=](const Frame& frame) {
    frame.pool->parallel_for(ceil_div(p.rows, task_rows), [&](int64_t task, int thread) {
      for (int64_t row = task * task_rows; row < std::min(p.rows, (task + 1) * task_rows); ++row)
        decide_row(p.classes, frame, row,
                   reinterpret_cast<float*>(frame.scratch) + thread * floats);
    });
  };
  return {.run = run, .scratch_bytes = checked_mul(floats, threads * int64_t{sizeof(float)})};
}

}  // namespace wrenlite::dnn
