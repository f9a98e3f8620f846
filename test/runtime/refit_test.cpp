// Plans that are refitted to new shapes. test/passes checks them on random graphs too.

#include <catch2/catch.hpp>
#include <cstring>

#include "graph/infer_context.h"
#include "ops/control/control_flow.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/nonzero.h"
#include "ops/layers/attention.h"
#include "ops/shape/range.h"
#include "ops/shape/reshape.h"
#include "test/runtime/allocations.h"
#include "test/support/graphs.h"
#include "test/support/random.h"

namespace wrenlite {
namespace {

using namespace test;

/// Nothing that it reads can change, so only planning from the start expands it.
struct CountPlans {
  static constexpr std::string_view name = "CountPlans";
  int* count;

  std::vector<Var> expand(const ExpandContext& context) const {
    ++*count;
    return {context.builder().constant(Tensor::scalar(1.0F))};
  }
};

struct NoteConstant {
  static constexpr std::string_view name = "NoteConstant";
  bool* is_constant;

  std::vector<Var> expand(const ExpandContext& context) const {
    *is_constant = static_cast<bool>(context.input(0).constant());
    return {context.input(0)};
  }
};

Session cpu_session(const std::shared_ptr<const Graph>& graph) {
  return {graph, {.kernels = &dnn::cpu_kernels()}};
}

/// Runs one session on inputs of each shape, and compares with a new session each time. Returns how
/// often the first was planned from the start.
int full_plans(Var (*function)(Var x), const std::vector<Shape>& shapes) {
  int plans = 0;
  Builder b;
  b.output("y", function(b.input("x")));
  b.output("one", b.add(CountPlans{&plans}, {}));
  const Subgraph graph = b.finish_shared();
  Session session = cpu_session(graph);
  Random random(1);
  for (const Shape& shape : shapes) {
    CAPTURE(describe(shape));
    const Tensor x = random.floats(shape);
    const Tensor refitted = session.run({x})[0];
    const Tensor fresh = cpu_session(graph).run({x})[0];
    REQUIRE(refitted.type() == fresh.type());
    REQUIRE(std::memcmp(refitted.data(), fresh.data(), fresh.type().bytes()) == 0);
  }
  return plans - static_cast<int>(shapes.size());
}

std::vector<Shape> lengths(int64_t first, int64_t end) {
  std::vector<Shape> shapes;
  for (int64_t length = first; length < end; ++length) shapes.push_back({1, length, 64});
  return shapes;
}

Var weights(Var like, const Shape& shape) {
  return like.builder().constant(Random(2).floats(shape));
}

Var length_of(Var x) { return slice(shape_of(x), 0, 1, 2); }

Var transformer_layer(Var x) {
  Builder& b = x.builder();
  const auto heads = [&] {
    const Var shape = concat({ints(b, {1}), length_of(x), ints(b, {4, 16})}, 0);
    return transpose(b.add(ops::Reshape{}, {matmul(x, weights(x, {64, 64})), shape}), {0, 2, 1, 3});
  };
  const Var shares = softmax(matmul(heads(), transpose(heads(), {0, 1, 3, 2})) * 0.25, -1);
  return x + reshape(transpose(matmul(shares, heads()), {0, 2, 1, 3}), {1, -1, 64});
}

TEST_CASE("a transformer is planned twice for any number of lengths") {
  CHECK(full_plans([](Var x) { return transformer_layer(transformer_layer(x)); }, lengths(5, 60)) ==
        2);
}

TEST_CASE("lengths that equal a fixed extent, or are 0 or 1, do not mislead later plans") {
  const auto of_lengths = [](std::initializer_list<int64_t> all) {
    std::vector<Shape> shapes;
    for (const int64_t length : all) shapes.push_back({1, length, 64});
    return shapes;
  };
  CHECK(full_plans(transformer_layer, of_lengths({3, 4, 16, 64, 1, 5, 7, 2, 9, 1, 11, 4})) <= 6);
  const auto join = [](Var x) { return concat({x * 2.0, slice(x, 1, 1, 99) + 1.0}, 1); };
  CHECK(full_plans(join, of_lengths({3, 1, 0, 2, 5, 1, 0, 7, 8, 9, 10, 11, 12, 0, 1})) <= 5);
}

TEST_CASE("numbers and tables that follow from a shape are computed again") {
  const auto function = [](Var x) {
    Builder& b = x.builder();
    const Var zero = b.constant(Tensor::scalar(int64_t{0}));
    const Var positions = b.add(ops::Range{}, {zero, length_of(x), zero + 1});
    const Var placed = x + gather(weights(x, {50, 64}), positions, 0);
    return unary(UnaryFunction::tanh, placed / cast(length_of(x), DType::f32)) * 3.0;
  };
  CHECK(full_plans(function, lengths(3, 40)) == 2);
}

TEST_CASE("only the last row is computed, wherever it is") {
  const auto last = [](Var x) {
    const Var y = unary(UnaryFunction::relu, matmul(x, weights(x, {64, 8})));
    return gather(y, x.builder().constant(Tensor::scalar(int64_t{-1})), 1);
  };
  CHECK(full_plans(last, lengths(3, 30)) == 2);
  const auto most = [](Var x) { return slice(matmul(x, weights(x, {64, 8})), 1, 2, -1); };
  full_plans(most, lengths(2, 12));
}

TEST_CASE("a branch on a shape is decided again") {
  const auto function = [](Var x) {
    const Var is_short = binary(BinaryFunction::less, length_of(x), ints(x.builder(), {20}));
    return if_else(
        is_short, {x}, [](const std::vector<Var>& v) { return std::vector{v[0] + 1.0}; },
        [](const std::vector<Var>& v) { return std::vector{v[0] * 2.0}; })[0];
  };
  CHECK(full_plans(function, lengths(3, 40)) == 3);
}

TEST_CASE("a later stage follows both the data and the first stage's shapes") {
  const auto function = [](Var x) {
    const Var flat = reshape(x, {-1});
    const Var chosen = x.builder().add(ops::NonZero{}, {unary(UnaryFunction::relu, flat)});
    return gather(flat, chosen, 0) * cast(length_of(x), DType::f32);
  };
  CHECK(full_plans(function, lengths(2, 40)) == 2);
}

TEST_CASE("a shape that does not suit the model is refused by name, and the next run works") {
  Builder b;
  b.name_nodes("split");
  b.output("y", reshape(b.input("x"), {-1, 2}) + 1.0);
  Session session = cpu_session(b.finish_shared());
  for (const int64_t length : {4, 6, 8}) session.run({Random(1).floats({length})});
  CHECK_THROWS_WITH(session.run({Random(1).floats({9})}), Catch::Contains("'split'"));
  CHECK(floats(session.run({Tensor::of<float>({2}, {1, 2})})[0]) == Floats{2, 3});
}

TEST_CASE(
    "a token for a cache of fixed capacity allocates nothing, and leaves the cache in place") {
  Builder b;
  const Var x = b.input("x");
  const Var position = b.input("position");
  const Var cache = b.add(ops::CacheUpdate{}, {b.input("cache"), x, position});
  b.output("y", b.add(ops::Attention{}, {x, cache, cache, {}, {}, {}, position + 1}));
  b.output("cache", cache);
  Graph graph = b.finish();
  graph.inputs[2].state = graph.outputs[1].state = 0;
  Session session = cpu_session(std::make_shared<const Graph>(std::move(graph)));

  std::array<State, 1> states;
  states[0].assign({{DType::f32, {1, 1, 50, 1}}});
  const void* memory = states[0].view().data;
  const float one = 1;
  float y = 0;
  int64_t step = 0;
  const std::array<TensorView, 3> inputs = {
      {{{DType::f32, {1, 1, 1, 1}}, &one}, {{DType::i64, {1}}, &step}, {}}};
  const auto run = [&] {
    session.run(
        inputs, [&](size_t, const TensorType&) { return &y; }, nullptr, states);
  };
  run();
  const int64_t before = allocation_count();
  for (step = 1; step < 50; ++step) run();
  const int64_t after = allocation_count();
  CHECK(after == before);
  CHECK(y == Approx(1));
  CHECK(states[0].view().data == memory);
}

TEST_CASE("a loop's state that is passed on unchanged is a constant to its body") {
  Builder b;
  const Var x = b.input("x");
  const Var matrix = b.constant(Tensor::of<float>({2, 2}, {0, 1, 1, 1}));
  LoopBuilder loop(b);
  const Var carried = loop.state(matrix);
  const Var pair = loop.state(x);
  bool is_constant = false;
  loop.assign(pair, matmul(pair, carried.builder().add(NoteConstant{&is_constant}, {carried})));
  loop.limit(b.constant(Tensor::scalar(int64_t{10})));
  add_outputs(b, loop.finish().states);
  const std::vector<Tensor> outputs =
      cpu_session(b.finish_shared()).run({Tensor::of<float>({1, 2}, {0, 1})});
  CHECK(is_constant);
  CHECK(floats(outputs[0]) == Floats{0, 1, 1, 1});
  CHECK(floats(outputs[1]) == Floats{55, 89});
}

TEST_CASE("a state that grows is moved only when its capacity runs out") {
  Builder b;
  const Var x = b.input("x");
  b.output("all", concat({b.input("past"), x}, 1));
  Graph graph = b.finish();
  graph.inputs[1].state = graph.outputs[0].state = 0;
  Session session = cpu_session(std::make_shared<const Graph>(std::move(graph)));

  constexpr int64_t kSteps = 5000;
  std::array<State, 1> states;
  states[0].assign({{DType::i64, {2, 0}}});
  int moves = 0;
  for (int64_t step = 0; step < kSteps; ++step) {
    const Tensor pair = Tensor::of<int64_t>({2, 1}, {step, -step});
    const int64_t held = states[0].held_bytes();
    session.run(
        std::array{pair.view(), TensorView()}, [](size_t, const TensorType&) { return nullptr; },
        nullptr, states);
    moves += held != states[0].held_bytes() ? 1 : 0;
  }
  CHECK(moves < 15);
  Ints expected(2 * kSteps);
  for (int64_t step = 0; step < kSteps; ++step) expected[kSteps + step] = -(expected[step] = step);
  const Tensor all(states[0].type());
  states[0].copy_to(all.data());
  CHECK(all.to_ints() == expected);
}

}  // namespace
}  // namespace wrenlite
