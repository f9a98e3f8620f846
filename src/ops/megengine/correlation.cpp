#include "ops/megengine/correlation.h"

#include "ops/layers/pool.h"
#include "ops/operator_kit.h"
#include "ops/shape/pad.h"

namespace wrenlite::ops {

std::vector<Var> Correlation::expand(const ExpandContext& context) const {
  // Each displacement is a few nodes. FlowNet has 10 steps to each side.
  constexpr int64_t kMaxSteps = 32;
  Builder& builder = context.builder();
  const Shape shape = context.input(0).shape();
  require(shape.rank() == 4 && context.input(1).shape() == shape, "cannot correlate {} with {}",
          shape, context.input(1).shape());
  require(radius >= 0 && radius <= INT32_MAX && max_displacement >= 0 && displacement_stride >= 1 &&
              max_displacement / displacement_stride <= kMaxSteps,
          "it can take up to {} steps to each side", kMaxSteps);

  const auto padded = [&](size_t index) {
    return builder.add(Pad{},
                       {context.input(index), ints(builder, {0, 0, pad, pad, 0, 0, pad, pad})});
  };
  const Var a = padded(0);
  const Var b = padded(1);
  require(max_displacement <= std::min(a.shape()[2], a.shape()[3]) / 2,
          "{} is too small for a displacement of {}", shape, max_displacement);
  const auto shifted = [&](Var image, int64_t down, int64_t across) {
    image = slice(image, 2, max_displacement + down, a.shape()[2] - max_displacement + down);
    return slice(image, 3, max_displacement + across, a.shape()[3] - max_displacement + across);
  };

  const Var fixed = shifted(a, 0, 0);
  const int64_t reach = max_displacement / displacement_stride * displacement_stride;
  std::vector<Var> costs;
  for (int64_t down = -reach; down <= reach; down += displacement_stride) {
    for (int64_t across = -reach; across <= reach; across += displacement_stride) {
      const Var moved = shifted(b, down, across);
      const Var cost = multiply ? fixed * moved : unary(UnaryFunction::abs, fixed - moved);
      costs.push_back(reduce(Reduction::mean, cost, {1}));
    }
  }
  const Pool window{dnn::PoolMode::average, Dims::filled(2, 2 * radius + 1), {{stride, stride}}};
  return {builder.add(window, {concat(costs, 1)})};
}

}  // namespace wrenlite::ops
