#include "dnn/core/concat.h"
#include "dnn/core/indexing.h"
#include "dnn/cuda/binding.h"

namespace wrenlite::dnn::cuda {

Kernel CudaKernels::copy(const CopyProblem& p) const {
  const auto run = [&gpu = gpu_, walk = Walk{p.y, p.x}, from = p.x.dtype,
                    to = p.y.dtype](const Frame& frame) {
    if (from == to) {
      gpu.launch(walk.count(),
                 Move{walk, int(element_bytes(to)), frame.outputs[0], frame.inputs[0]});
    } else {
      gpu.launch(walk.count(), Convert{walk, {frame.outputs[0], to}, {frame.inputs[0], from}});
    }
  };
  return {DeviceWork{run}, "cuda copy"};
}

Kernel CudaKernels::concat(const ConcatProblem& p) const {
  const Kernel copies = concat_by_copies(*this, p);
  return {DeviceWork{copies.run}, copies.algorithm};
}

Kernel CudaKernels::select(const SelectProblem& p) const {
  const auto run = [&gpu = gpu_, walk = Walk{p.y, p.condition, p.a, p.b},
                    size = int(element_bytes(p.y.dtype))](const Frame& frame) {
    gpu.launch(walk.count(), Select{walk, size, frame.outputs[0], frame.in<uint8_t>(0),
                                    frame.inputs[1], frame.inputs[2]});
  };
  return {DeviceWork{run}, "cuda select"};
}

Kernel CudaKernels::unary(const UnaryProblem& p) const {
  if (!has_arithmetic(p.x.dtype)) return {};
  const auto run = [&gpu = gpu_, walk = Walk{p.y, p.x}, activation = p.activation,
                    dtype = p.x.dtype](const Frame& frame) {
    gpu.launch(walk.count(),
               Unary{walk, activation, {frame.outputs[0], dtype}, {frame.inputs[0], dtype}});
  };
  return {DeviceWork{run}, "cuda map"};
}

Kernel CudaKernels::binary(const BinaryProblem& p) const {
  if (!has_arithmetic(p.a.dtype)) return {};
  const auto run = [&gpu = gpu_, walk = Walk{p.y, p.a, p.b}, function = p.function,
                    dtype = p.a.dtype](const Frame& frame) {
    gpu.launch(walk.count(), Binary{walk,
                                    function,
                                    {frame.outputs[0], dtype},
                                    {frame.inputs[0], dtype},
                                    {frame.inputs[1], dtype}});
  };
  return {DeviceWork{run}, "cuda map"};
}

Kernel CudaKernels::elementwise_chain(const ElementwiseChainProblem& p) const {
  using Other = Chain::Step::Other;
  if (p.steps.size() > Chain::kMaxSteps) return {};
  Chain chain{{p.y, p.inputs.front(), p.inputs[p.inputs.size() / 2], p.inputs.back()}};
  for (const ChainStep& step : p.steps) {
    const Other other = step.input ? static_cast<Other>(*step.input) : Other::scalar;
    chain.steps[chain.step_count++] = {step.activation, step.scalar,
                                       step.function.value_or(BinaryFunction::add),
                                       step.function ? other : Other::none, step.other_comes_first};
  }
  const auto run = [&gpu = gpu_, chain, inputs = p.inputs.size()](const Frame& frame) {
    Chain work = chain;
    work.y = frame.out<float>(0);
    for (size_t i = 0; i < inputs; ++i) work.inputs[i] = frame.in<float>(i);
    gpu.launch(work.walk.count(), work);
  };
  return {DeviceWork{run}, "cuda chain"};
}

}  // namespace wrenlite::dnn::cuda
