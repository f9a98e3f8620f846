#include "ops/megengine/uniform_pool.h"

#include "ops/layers/pool.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> UniformPool::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  Dims extents = context.dims(1);
  if (extents.rank() == 1) extents.push_back(extents[0]);
  require(x.rank() == 4 && extents.rank() == 2 && extents[0] > 0 && extents[1] > 0,
          "cannot pool {} to {}", x.shape(), extents);
  if (extents == Dims{1, 1}) {
    return {reduce(mode == dnn::PoolMode::max ? Reduction::max : Reduction::mean, x, {2, 3})};
  }
  Pool pool{mode};
  for (int i = 0; i < 2; ++i) {
    const int64_t input = x.shape()[i + 2];
    const int64_t stride = input / extents[i];
    // To enlarge an axis the stride is 0: every window is the whole axis.
    pool.window.strides.push_back(std::max<int64_t>(stride, 1));
    pool.kernel.push_back(input - (extents[i] - 1) * stride);
  }
  const Var y = context.builder().add(pool, {x});
  return {y.shape().slice(2, 4) == extents ? y : broadcast_to(y, extents)};
}

}  // namespace wrenlite::ops
