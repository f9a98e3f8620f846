#include "dnn/core/attention_batches.h"
#include "dnn/core/budget.h"
#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/core/strided_loop.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/kernels.h"

namespace wrenlite::dnn {
namespace {

/// `shares` has room for a row of scores.
void attend_row(const AttentionProblem& p, const float* q, const float* k, const float* v,
                const float* mask, double* shares, float* y) {
  checkpoint();
  const int64_t keys = p.k.shape.back();
  double largest = formula::kLowest<double>;
  for (int64_t j = 0; j < keys; ++j) {
    double sum = 0;
    for (int64_t d = 0; d < p.q.shape.back(); ++d)
      sum += double{q[d]} * k[d * row_stride(p.k) + j * p.k.strides.back()];
    // Rounded as the separate operators would, since a very negative mask swallows the score.
    shares[j] = static_cast<float>(sum * p.scale + (mask != nullptr ? mask[j] : 0));
    largest = formula::maximum(largest, shares[j]);
  }
  double total = 0;
  for (int64_t j = 0; j < keys; ++j) total += shares[j] = std::exp(shares[j] - largest);
  for (int64_t e = 0; e < p.y.shape.back(); ++e) {
    double sum = 0;
    for (int64_t j = 0; j < keys; ++j)
      sum += shares[j] * v[j * row_stride(p.v) + e * p.v.strides.back()];
    y[e] = p.zeroes_nan && std::isnan(total) ? 0 : sum / total;
  }
}

}  // namespace

Kernel ReferenceKernels::attention(const AttentionProblem& p, int) const {
  require_attention_user();
  const AttentionBatches batches(p);
  const auto run = [=](const Frame& frame) {
    for (int64_t batch = 0; batch < batches.count(); ++batch) {
      const AttentionBatches::Matrices at = batches.locate(frame, batch);
      for (int64_t i = 0; i < p.y.shape[p.y.shape.rank() - 2]; ++i) {
        attend_row(p, at.q + i * row_stride(p.q), at.k, at.v, at.mask + i * row_stride(p.mask),
                   reinterpret_cast<double*>(frame.scratch), at.y + i * row_stride(p.y));
      }
    }
  };
  return {run, "reference", p.k.shape.back() * int64_t{sizeof(double)}};
}

Kernel ReferenceKernels::conv_chain(const ConvChainProblem& problem, int threads) const {
  std::vector<Kernel> layers;
  int64_t image_bytes = 0;
  for (const ConvProblem& layer : problem.layers) {
    layers.push_back(ReferenceKernels::conv(layer, threads));
    image_bytes = std::max(image_bytes, layer.batch * layer.window.output_pixels() *
                                            layer.out_channels * int64_t{sizeof(float)});
  }
  const auto run = [=](const Frame& frame) {
    const void* x = frame.inputs[0];
    for (size_t i = 0; i < layers.size(); ++i) {
      const bool is_last = i + 1 == layers.size();
      const void* const* weights = frame.inputs + ConvChainProblem::weights_input(i);
      const std::array inputs = {x, weights[0], weights[1], is_last ? frame.inputs[1] : nullptr};
      void* const y = is_last ? frame.outputs[0] : frame.scratch + i % 2 * image_bytes;
      layers[i].run({inputs.data(), &y, nullptr, frame.pool});
      x = y;
    }
  };
  return {run, "reference", 2 * image_bytes};
}

Kernel ReferenceKernels::elementwise_chain(const ElementwiseChainProblem& p) const {
  const StridedLoop loop{p.y, p.inputs.front(), p.inputs[p.inputs.size() / 2], p.inputs.back()};
  return {[steps = p.steps, loop](const Frame& frame) {
    loop.for_each(0, 0, loop.count(0), [&](const StridedLoop::Offsets& at) {
      checkpoint();
      float value = frame.in<float>(0)[at[1]];
      for (const ChainStep& step : steps) {
        const float other =
            step.input ? frame.in<float>(*step.input)[at[*step.input + 1]] : step.scalar;
        if (!step.function) {
          value = static_cast<float>(formula::activate(step.activation, value));
        } else {
          value = step.other_comes_first ? formula::binary_float(*step.function, other, value)
                                         : formula::binary_float(*step.function, value, other);
        }
      }
      frame.out<float>(0)[at[0]] = value;
    });
  }};
}

}  // namespace wrenlite::dnn
