#include "dnn/cpu/kernels.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {

Kernel TunedKernels::resample(const ResampleProblem& p) const {
  if (p.split.inner == 1) return ReferenceKernels::resample(p);
  const auto run = [p, &micro = micro_](const Frame& frame) {
    const int64_t inner = p.split.inner;
    frame.pool->parallel_ranges(
        p.split.outer * p.outputs, grain_for(inner), [&](int64_t begin, int64_t end) {
          Source x =
              advanced(Source{frame.in<float>(0), inner}, begin / p.outputs * p.split.length);
          for (int64_t row = begin, i = begin % p.outputs; row < end; ++row) {
            micro.blend_rows(x, frame.in<int64_t>(1) + i * p.taps, frame.in<float>(2) + i * p.taps,
                             p.taps, frame.out<float>(0) + row * inner, inner);
            if (++i < p.outputs) continue;
            i = 0;
            x = advanced(x, p.split.length);
          }
        });
  };
  return {run, "vector"};
}

}  // namespace wrenlite::dnn::cpu
