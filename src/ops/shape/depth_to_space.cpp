#include "ops/shape/depth_to_space.h"

#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> DepthToSpace::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  const Shape from = x.shape();
  const int64_t area = checked_mul(block, block);
  require(from.rank() == 4 && block > 0 &&
              (reverse ? from[2] % block == 0 && from[3] % block == 0 : from[1] % area == 0),
          "blocks of {} do not suit the input {}", block, from);
  // Axes 3 and 5 are the row and column within a square.
  const Shape spread = reverse
                           ? Shape{from[0], from[1], from[2] / block, block, from[3] / block, block}
                           : Shape{from[0], from[1] / area, from[2], block, from[3], block};
  const Dims to_depth = squares_are_adjacent ? Dims{0, 1, 3, 5, 2, 4} : Dims{0, 3, 5, 1, 2, 4};
  const Dims to_space = squares_are_adjacent ? Dims{0, 1, 4, 2, 5, 3} : Dims{0, 3, 4, 1, 5, 2};
  if (reverse) {
    const Var moved = transpose(reshape(x, spread), to_depth);
    return {reshape(moved, {from[0], from[1] * area, spread[2], spread[4]})};
  }
  const Var moved = transpose(reshape(x, spread.permuted(to_depth)), to_space);
  return {reshape(moved, {from[0], spread[1], from[2] * block, from[3] * block})};
}

}  // namespace wrenlite::ops
