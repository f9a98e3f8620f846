#include "dnn/core/budget.h"
#include "dnn/core/strided_loop.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/kernels.h"

namespace wrenlite::dnn {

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
