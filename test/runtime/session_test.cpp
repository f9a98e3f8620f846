#include "runtime/session.h"

#include <catch2/catch.hpp>
#include <cstring>

#include "ops/control/if.h"
#include "ops/indexing/nonzero.h"
#include "test/support/graphs.h"

namespace wrenlite {
namespace {

using Catch::Contains;
using namespace test;

TEST_CASE("a session plans again when an input changes shape") {
  Builder b;
  b.output("y", transpose(b.input("x") * 2.0, {1, 0}));
  Session session = session_of(b);

  for (int round = 0; round < 2; ++round) {
    CHECK(floats(session.run({Tensor::of<float>({2, 2}, {1, 2, 3, 4})})[0]) == Floats{2, 6, 4, 8});
    CHECK(session.run({Tensor::of<float>({1, 3}, {1, 2, 3})})[0].shape() == Shape{3, 1});
    CHECK(session.run({Tensor::of<float>({0, 3}, {})})[0].shape() == Shape{3, 0});
  }
}

TEST_CASE("what follows a data-dependent shape is planned when that shape is known") {
  Builder b;
  const Var x = b.input("x");
  const Var chosen = gather(x, reshape(b.add(ops::NonZero{}, {x}), {-1}), 0);
  b.output("chosen", chosen + 1.0);
  b.output("doubled", x * 2.0);
  Session session = session_of(b);

  const std::vector<TensorType> types = {{DType::f32, {3}}};
  CHECK_FALSE(session.infer_outputs(types)[0].has_value());
  CHECK(session.infer_outputs(types)[1] == types[0]);
  CHECK(floats(session.run({Tensor::of<float>({3}, {5, 0, 7})})[0]) == Floats{6, 8});
  CHECK(floats(session.run({Tensor::of<float>({3}, {0, 0, 0})})[0]).empty());
  const std::vector<Tensor> outputs = session.run({Tensor::of<float>({3}, {0, 1, 2})});
  CHECK(floats(outputs[0]) == Floats{2, 3});
  CHECK(floats(outputs[1]) == Floats{0, 2, 4});
}

TEST_CASE("If follows a condition that is computed from data") {
  Builder doubling;
  doubling.output("y", doubling.input("x") * 2.0);
  Builder summing;
  summing.output("y", reduce(Reduction::sum, summing.input("x"), {}));
  const ops::If branch{std::make_shared<const Graph>(doubling.finish()),
                       std::make_shared<const Graph>(summing.finish())};
  Builder b;
  const Var x = b.input("x");
  b.output("y",
           b.add(branch, {binary(BinaryFunction::less, slice(x, 0, 0, 1), slice(x, 0, 1, 2)), x}));
  Session session = session_of(b);

  CHECK(floats(session.run({Tensor::of<float>({2}, {1, 2})})[0]) == Floats{2, 4});
  CHECK(floats(session.run({Tensor::of<float>({2}, {4, 3})})[0]) == Floats{7});
  CHECK(floats(session.run({Tensor::of<float>({2}, {3, 4})})[0]) == Floats{6, 8});
}

TEST_CASE("an output may be an input, a constant, or listed twice") {
  Builder b;
  const Var x = b.input("x");
  const Var negated = -x;
  for (const Var y : {x, b.constant(Tensor::of<float>({1}, {9})), negated, negated})
    b.output("y", y);

  const std::vector<Tensor> outputs = session_of(b).run({Tensor::of<float>({2}, {1, 2})});

  CHECK(floats(outputs[0]) == Floats{1, 2});
  CHECK(floats(outputs[1]) == Floats{9});
  CHECK(floats(outputs[2]) == Floats{-1, -2});
  CHECK(floats(outputs[3]) == Floats{-1, -2});
}

TEST_CASE("state can be fed back through one buffer, at any alignment") {
  Builder b;
  b.output("next", slice(b.input("state"), 0, -1, INT64_MIN, -1) + 1.0);
  Session session = session_of(b);
  const size_t misalignment = GENERATE(0, 1);
  Floats state = {1, 2, 3, 4};
  std::vector<std::byte> memory(32);
  void* buffer = std::memcpy(memory.data() + misalignment, state.data(), 16);

  const std::vector<TensorView> inputs = {{{DType::f32, {4}}, buffer}};
  session.run(inputs, [&](size_t, const TensorType&) { return buffer; });

  std::memcpy(state.data(), buffer, 16);
  CHECK(state == Floats{5, 4, 3, 2});
}

TEST_CASE("errors name the input and the node, and leave the session usable") {
  Builder b;
  const Var x = b.input("x", {DType::f32, Shape{-1, 2}});
  const Var index = b.input("index");
  b.name_nodes("head");
  b.output("y", gather(matmul(x, b.constant(Tensor::of<float>({2, 1}, {1, 1}))), index, 0));
  Session session = session_of(b);
  const Tensor good = Tensor::of<float>({1, 2}, {1, 2});
  const Tensor zero = Tensor::scalar<int64_t>(0);

  CHECK_THROWS_WITH(session.run({Tensor::of<int32_t>({1, 2}, {1, 2}), zero}),
                    "input 'x' must be float32, not int32");
  CHECK_THROWS_WITH(session.run({Tensor::of<float>({1, 3}, {1, 2, 3}), zero}),
                    Contains("node 'head' (MatMul): cannot multiply {1,3} by {2,1}") &&
                        Contains("input 'x' has shape {1,3}, but the model declares {-1,2}"));
  CHECK_THROWS_WITH(session.run({good, Tensor::scalar<int64_t>(5)}),
                    "node 'head' (Gather): index 5 is outside an axis of extent 1");
  CHECK(floats(session.run({good, zero})[0]) == Floats{3});
}

}  // namespace
}  // namespace wrenlite
