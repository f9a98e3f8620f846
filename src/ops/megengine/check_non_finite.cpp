#include "ops/megengine/check_non_finite.h"

#include <cmath>

#include "ops/operator_kit.h"

namespace wrenlite::ops {

std::vector<Var> CheckNonFinite::expand(const ExpandContext& context) const {
  std::vector<Var> outputs;
  std::vector<Var> verdicts;
  for (const Var x : context.inputs()) {
    require(is_float(x.dtype()), "expected floats, got {}", x.dtype());
    const Var finite =
        binary(BinaryFunction::less, unary(UnaryFunction::abs, x), scalar_like(x, INFINITY));
    outputs.push_back(where(finite, x * scale, x));
    verdicts.push_back(reshape(reduce(Reduction::min, finite, {}), {1}));
  }
  const Var all_finite = reduce(Reduction::min, concat(verdicts, 0), {});
  outputs.push_back(cast(unary(UnaryFunction::bit_not, all_finite), DType::i32));
  return outputs;
}

}  // namespace wrenlite::ops
