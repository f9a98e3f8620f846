#include "ops/indexing/one_hot.h"

#include "ops/operator_kit.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {

std::vector<Var> OneHot::expand(const ExpandContext& context) const {
  const double depth = context.value(1).to_double();
  require(depth >= 1 && depth < 0x1p53, "there cannot be {} classes", depth);
  const auto count = static_cast<int64_t>(depth);
  const Var indices = unsqueeze(cast(context.input(0), DType::i64), {axis});
  const Var classes =
      iota(context.builder(), count, indices.rank() - indices.shape().resolve_axis(axis));
  const Var is_negative = binary(BinaryFunction::less, indices, scalar_like(indices, 0));
  const Var is_on =
      binary(BinaryFunction::equal, classes, where(is_negative, indices + count, indices));
  const Var values = reshape(context.input(2), {2});
  return {where(is_on, slice(values, 0, 1, 2), slice(values, 0, 0, 1))};
}

}  // namespace wrenlite::ops
