// Attention as two products, with one kernel between them for the scale, the mask and the softmax.

#include "dnn/core/attention.h"
#include <algorithm>

#include "dnn/cuda/binding.h"

namespace wrenlite::dnn::cuda {
namespace {

Layout first_of_each_row(const Layout& layout) {
  const int last = layout.shape.rank() - 1;
  return {{layout.dtype, layout.shape.slice(0, last)}, layout.strides.slice(0, last)};
}

}  // namespace

Kernel CudaKernels::attention(const AttentionProblem& p, int threads) const {
  if (!p.is_plain()) return {};
  const Layout scores = Layout::dense(p.mask);
  if (!can_address(scores)) return {};
  const Kernel compare = matmul({p.q, p.k, scores, scores}, threads);
  const Kernel mix = matmul({scores, p.v, p.y, p.y}, threads);
  const Layout rows = Layout::dense(first_of_each_row(scores));
  const AxisSplit split{rows.shape.product(), scores.shape.back(), 1};
  const Softmax softmax{.lines = Lines(split),
                        .zeroes_nan = p.rules.zeroes_nan,
                        .scale = p.rules.scale,
                        .mask_rows = {rows, first_of_each_row(p.mask)}};
  Scratch scratch;
  const Scratch::Region shares = scratch.add(scores.bytes());
  const Scratch::Region for_products =
      scratch.add(std::max(compare.scratch_bytes, mix.scratch_bytes));

  const auto run = [=, &gpu = gpu_](const Frame& frame) {
    const auto multiply = [&](const Kernel& product, const void* a, const void* b, void* y) {
      const std::array<const void*, 4> inputs = {a, b};
      product.run({inputs.data(), &y, for_products.in<std::byte>(frame)});
    };
    Softmax work = softmax;
    work.x = work.y = shares.in(frame);
    work.mask = frame.in<float>(3);
    multiply(compare, frame.inputs[0], frame.inputs[1], work.y);
    gpu.launch(work.lines.count(), team_for(split), work);
    multiply(mix, work.y, frame.inputs[2], frame.outputs[0]);
  };
  return {DeviceWork{run}, "cublasLt attention", scratch.bytes()};
}

}  // namespace wrenlite::dnn::cuda
