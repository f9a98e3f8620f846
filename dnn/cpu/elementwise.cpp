// Element-wise kernels and copies.

#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/block_walk.h"
#include "dnn/cpu/element_users.h"
#include "dnn/cpu/kernels.h"
#include "dnn/cpu/typed_elementwise.h"

namespace wrenlite::dnn::cpu {
namespace {

/// Takes one block through all the steps.
void run_chain(const MicroKernels& micro, const PooledVector<ChainStep>& steps,
               const BlockWalk::Block& block) {
  alignas(kBufferAlignment) std::array<float, kBlockBytes / sizeof(float)> running;
  const auto input = [&](size_t index) -> BinarySource {
    const auto [data, pitch, is_repeated] = block.inputs[index];
    return {{reinterpret_cast<const float*>(data), pitch}, is_repeated};
  };
  const int64_t rows = block.rows;
  const int64_t columns = block.columns;

  BinarySource value = input(0);
  if (value.is_repeated && !steps[0].function) {
    // Only binary functions take repeated elements.
    micro.binary(BinaryFunction::max, value, value, {running.data(), columns}, rows, columns);
    value = {{running.data(), columns}};
  }
  for (const ChainStep& step : steps) {
    const Target result = &step == &steps.back()
                              ? Target{reinterpret_cast<float*>(block.y.data), block.y.pitch}
                              : Target{running.data(), columns};
    if (step.function) {
      const BinarySource other =
          step.input ? input(*step.input) : BinarySource{{&step.scalar, 0}, true};
      micro.binary(*step.function, step.other_comes_first ? other : value,
                   step.other_comes_first ? value : other, result, rows, columns);
    } else {
      micro.unary(step.activation, value, result, rows, columns);
    }
    value = {{result.data, result.pitch}};
  }
}

/// A kernel with no `run` if the build or the loops lack it.
template <class Problem>
Kernel typed_if_kept(const MicroKernels& micro, const Problem& problem) {
  if constexpr (kHasTypedLoops) return typed_kernel(micro, problem);
  return {};
}

}  // namespace

Kernel TunedKernels::elementwise_chain(const ElementwiseChainProblem& p) const {
  return {[walk = BlockWalk(micro_, p.y, p.inputs, sizeof(float), BlockWalk::Form::rows),
           steps = p.steps, &micro = micro_](const Frame& frame) {
            walk.run(frame, [&](const BlockWalk::Block& block) { run_chain(micro, steps, block); });
          },
          "vector"};
}

Kernel TunedKernels::unary(const UnaryProblem& p) const {
  if (p.activation.is_identity()) return copy({p.x, p.y});
  if (p.x.dtype == DType::f32)
    return elementwise_chain({{{.activation = p.activation}}, {p.x}, p.y});
  Kernel typed = typed_if_kept(micro_, p);
  return typed.run ? std::move(typed) : ReferenceKernels::unary(p);
}

Kernel TunedKernels::binary(const BinaryProblem& p) const {
  if (p.a.dtype == DType::f32 && has_vector_form(p.function))
    return elementwise_chain({{{.function = p.function, .input = 1}}, {p.a, p.b}, p.y});
  Kernel typed = typed_if_kept(micro_, p);
  return typed.run ? std::move(typed) : ReferenceKernels::binary(p);
}

Kernel TunedKernels::select(const SelectProblem& p) const {
  require_select_user();
  Kernel typed = typed_if_kept(micro_, p);
  return typed.run ? std::move(typed) : ReferenceKernels::select(p);
}

Kernel TunedKernels::copy(const CopyProblem& p) const {
  if (p.x.dtype != p.y.dtype) {
    Kernel typed = typed_if_kept(micro_, p);
    return typed.run ? std::move(typed) : ReferenceKernels::copy(p);
  }
  StridedCopy strided(micro_, p.x, p.y);
  const std::string_view algorithm = strided.algorithm();
  return {[strided = std::move(strided)](const Frame& frame) {
            strided(frame.inputs[0], frame.outputs[0], *frame.pool);
          },
          algorithm};
}

}  // namespace wrenlite::dnn::cpu
