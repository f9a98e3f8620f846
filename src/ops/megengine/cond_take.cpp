#include "ops/megengine/cond_take.h"

#include "ops/indexing/nonzero.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

Var is_taken(const CondTake& op, Var mask) {
  const Var value = scalar_like(mask, op.value);
  switch (op.comparison) {
    case Comparison::less: return binary(BinaryFunction::less, mask, value);
    case Comparison::less_equal: return binary(BinaryFunction::less_equal, mask, value);
    case Comparison::greater: return binary(BinaryFunction::less, value, mask);
    case Comparison::greater_equal: return binary(BinaryFunction::less_equal, value, mask);
    case Comparison::equal:
    case Comparison::not_equal: break;
  }
  const Var equal = is_float(mask.dtype())
                        ? binary(BinaryFunction::less, unary(UnaryFunction::abs, mask - value),
                                 scalar_like(mask, op.epsilon))
                        : binary(BinaryFunction::equal, mask, value);
  return op.comparison == Comparison::equal ? equal : unary(UnaryFunction::bit_not, equal);
}

}  // namespace

std::vector<Var> CondTake::expand(const ExpandContext& context) const {
  const Var data = context.input(0);
  const Var mask = context.input(1);
  require(data.shape() == mask.shape(), "the mask {} does not suit the data {}", mask.shape(),
          data.shape());
  const Shape flat{data.shape().product()};
  const Var indices =
      squeeze(context.builder().add(NonZero{}, {reshape(is_taken(*this, mask), flat)}), {0});
  return {gather(reshape(data, flat), indices, 0), indices};
}

}  // namespace wrenlite::ops
