#include "dnn/core/dropout.h"

#include "dnn/cuda/binding.h"

namespace wrenlite::dnn::cuda {
namespace {

/// One for each bit of a count of elements.
constexpr int64_t kJumps = 31;

Tensor make_jumps() {
  Tensor table({DType::u64, {kJumps, StateMap::kBits, 2}});
  auto* jumps = static_cast<StateMap*>(table.data());
  for (int64_t i = 0; i < kJumps; ++i) {
    for (int bit = 0; bit < StateMap::kBits; ++bit) {
      const uint64_t one = uint64_t{1} << bit % 64;
      Xoroshiro state(bit < 64 ? one : 0, bit < 64 ? 0 : one);
      if (i == 0) state.next();
      if (i > 0) state = jumps[i - 1](jumps[i - 1](state));
      jumps[i].images[bit] = {state.low, state.high};
    }
  }
  return table;
}

}  // namespace

Kernel CudaKernels::dropout(const DropoutProblem& p) const {
  if (!has_arithmetic(p.x.dtype)) return {};
  // Never destroyed, because CUDA may be shut down by then.
  static const Tensor* const jumps = new Tensor(make_jumps());
  const auto run = [&gpu = gpu_, p, on_gpu = gpu_.upload(*jumps),
                    elements = uint32_t(p.x.shape.product())](const Frame& frame) {
    gpu.launch(ceil_div(elements, Dropout::kRun), Dropout{elements,
                                                          p.probability,
                                                          *p.random,
                                                          on_gpu->as<StateMap>(),
                                                          {frame.outputs[0], p.x.dtype},
                                                          frame.out<uint8_t>(1),
                                                          {frame.inputs[0], p.x.dtype}});
    *p.random = skip(*p.random, elements, static_cast<const StateMap*>(jumps->data()));
  };
  // Each call passes the generator's state of the moment as an argument.
  return {DeviceWork{.queue = run, .can_record = false}, "cuda dropout"};
}

}  // namespace wrenlite::dnn::cuda
