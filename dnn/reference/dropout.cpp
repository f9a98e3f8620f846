#include "dnn/core/dropout.h"

#include "dnn/core/selection.h"
#include "dnn/reference/kernels.h"
#include "dnn/reference/xoroshiro.h"

namespace wrenlite::dnn {
namespace {

template <class T>
void drop(const Frame& frame, int64_t count, float probability, Xoroshiro& random) {
  if constexpr (is_float(dtype_of<T>)) {
    auto* mask = frame.out<uint8_t>(1);
    for (int64_t i = 0; i < count; ++i) {
      const bool kept = random.uniform() >= probability;
      frame.out<T>(0)[i] = T(kept ? frame.in<T>(0)[i] / (1 - probability) : 0);
      if (mask != nullptr) mask[i] = kept ? 1 : 0;
    }
  }
}

}  // namespace

Kernel ReferenceKernels::dropout(const DropoutProblem& p) const {
  require_selected<"operator", "Dropout">();
  const auto run = visit_dtype(p.x.dtype, []<class T>() { return &drop<T>; });
  return {
      [run, p](const Frame& frame) { run(frame, p.x.shape.product(), p.probability, *p.random); }};
}

}  // namespace wrenlite::dnn
