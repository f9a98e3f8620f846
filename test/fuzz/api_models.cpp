#include "test/fuzz/api_models.h"

#include "formats/wren/save.h"
#include "ops/control/control_flow.h"
#include "ops/expr.h"
#include "ops/indexing/nonzero.h"

namespace wrenlite::fuzz {
namespace {

std::vector<std::byte> model(const Shape& shape, FunctionRef<Var(Builder&, Var)> compute) {
  Builder builder;
  builder.output("y", compute(builder, builder.input("x", {DType::f32, shape})));
  Graph graph = builder.finish();
  graph.outputs[0].labels = std::make_shared<Labels>(Labels{true, {"a", "b"}});
  return formats::wren::to_bytes(graph);
}

Var dense(Builder& builder, Var x) {
  return matmul(x, builder.constant(Tensor::of<float>({3, 2}, {1, 2, 3, 4, 5, 6})));
}

Var nonzero(Builder& builder, Var x) { return builder.add(ops::NonZero{}, {x}); }

/// Its indices are an output too.
Var gathered(Builder& builder, Var x) {
  const Var indices = cast(builder.input("i", {DType::f32, Shape{2, 3}}), DType::i64);
  builder.output("z", indices);
  return gather(x, indices, 0);
}

Var endless(Builder& builder, Var x) {
  LoopBuilder loop(builder);
  loop.record(loop.fixed(x), Record::all);
  loop.repeat_while(loop.body().constant(Tensor::scalar(true)));
  return loop.finish().records[0];
}

}  // namespace

const std::vector<std::vector<std::byte>>& api_models() {
  static const std::vector<std::vector<std::byte>> models = {
      model({2, 3}, &dense), model({-1, -1}, &nonzero), model({-1, 3}, &gathered),
      model({2, 3}, &endless), model({}, [](Builder&, Var x) { return x; })};
  return models;
}

}  // namespace wrenlite::fuzz
