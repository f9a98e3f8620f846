#include "ops/expr.h"

#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/layers/matmul.h"
#include "ops/layers/normalization.h"
#include "ops/reduction/reduce.h"
#include "ops/shape/concat.h"
#include "ops/shape/reshape.h"
#include "ops/shape/view.h"

namespace wrenlite {

Var ints(Builder& builder, const Dims& values) {
  return builder.constant(Tensor::copy_of({{DType::i64, {values.rank()}}, values.begin()}));
}

Var scalar_like(Var like, double value) {
  return cast_like(like.builder().constant(Tensor::scalar(value)), like);
}

Var unary(UnaryFunction function, Var x, float alpha, float beta) {
  return x.builder().add(ops::Unary{{function, alpha, beta}}, {x});
}

Var binary(BinaryFunction function, Var a, Var b) {
  return a.builder().add(ops::Binary{function}, {a, b});
}

Var where(Var condition, Var if_true, Var if_false) {
  return condition.builder().add(ops::Where{}, {condition, if_true, if_false});
}

Var cast(Var x, DType to) { return x.builder().add(ops::Cast{to}, {x}); }

Var cast_like(Var x, Var like) { return x.builder().add(ops::CastLike{}, {x, like}); }

Var reshape(Var x, const Shape& shape) {
  return x.builder().add(ops::Reshape{}, {x, ints(x.builder(), shape)});
}

Var squeeze(Var x, const Dims& axes) {
  return x.builder().add(ops::Squeeze{}, {x, ints(x.builder(), axes)});
}

Var unsqueeze(Var x, const Dims& axes) {
  return x.builder().add(ops::Unsqueeze{}, {x, ints(x.builder(), axes)});
}

Var transpose(Var x, const Dims& permutation) {
  return x.builder().add(ops::Transpose{permutation}, {x});
}

Var broadcast_to(Var x, const Shape& shape) {
  return x.builder().add(ops::Expand{}, {x, ints(x.builder(), shape)});
}

Var slice(Var x, int64_t axis, int64_t begin, int64_t end, int64_t step) {
  Builder& b = x.builder();
  return b.add(ops::Slice{},
               {x, ints(b, {begin}), ints(b, {end}), ints(b, {axis}), ints(b, {step})});
}

Var concat(const std::vector<Var>& parts, int64_t axis) {
  require(!parts.empty(), "there is nothing to concatenate");
  return parts[0].builder().add(ops::Concat{axis}, parts);
}

Var gather(Var x, Var indices, int64_t axis) {
  return x.builder().add(ops::Gather{axis}, {x, indices});
}

Var shape_of(Var x) { return x.builder().add(ops::ShapeOf{}, {x}); }

Var reduce(Reduction reduction, Var x, const Dims& axes, bool keep_dims) {
  return x.builder().add(ops::Reduce{reduction, keep_dims}, {x, ints(x.builder(), axes)});
}

Var matmul(Var a, Var b) { return a.builder().add(ops::MatMul{}, {a, b}); }

Var softmax(Var x, int64_t axis) { return x.builder().add(ops::Softmax{axis}, {x}); }

}  // namespace wrenlite
