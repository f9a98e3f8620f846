#include "dnn/core/concat.h"

namespace wrenlite::dnn {

Kernel concat_by_copies(const Kernels& kernels, const ConcatProblem& problem) {
  struct Part {
    size_t input;
    int64_t byte_offset;
    Kernel copy;
  };
  const Layout& y = problem.y;
  PooledVector<Part> parts;
  parts.reserve(problem.parts.size());
  int64_t start = 0;
  for (size_t i = 0; i < problem.parts.size(); ++i) {
    const Layout& x = problem.parts[i];
    if (x.shape[problem.axis] == 0) continue;
    parts.push_back({i, start * y.strides[problem.axis] * element_bytes(y.dtype),
                     kernels.copy({x, {x, y.strides}})});
    start += x.shape[problem.axis];
  }
  auto run = [parts = std::move(parts)](const Frame& frame) {
    for (const Part& part : parts) {
      void* place = frame.out<std::byte>(0) + part.byte_offset;
      // The planner has most parts written in place.
      if (place == frame.inputs[part.input]) continue;
      part.copy.run({frame.inputs + part.input, &place, nullptr, frame.pool});
    }
  };
  return {std::move(run), "concat"};
}

}  // namespace wrenlite::dnn
