#include "ops/image/optical_flow.h"

#include "ops/operator_kit.h"

namespace wrenlite::ops {

void OpticalFlow::infer(InferContext& context) const {
  using Problem = dnn::OpticalFlowProblem;
  const Shape x = context.input(0, DType::u8).shape;
  require(x.rank() == 5 && x[1] > 0 && x[4] == 4, "expected frames {{N, T, H, W, 4}}, got {}", x);
  require_supported(std::max(x[2], x[3]) <= Problem::kLongestSide,
                    "the frames {} have a side of more than {} pixels", x, Problem::kLongestSide);
  const auto blocks = [](int64_t side) { return ceil_div(side, Problem::kBlockSide); };
  context.set_output(0, {DType::i16, {x[0], x[1] - 1, blocks(x[2]), blocks(x[3]), 2}});
}

dnn::Kernel OpticalFlow::bind(const BindContext& context) const {
  const Shape& x = context.input(0).shape;
  return context.kernels().image().optical_flow({x[0], x[1], x[2], x[3], effort},
                                                context.threads());
}

}  // namespace wrenlite::ops
