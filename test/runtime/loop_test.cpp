#include <catch2/catch.hpp>

#include "graph/infer_context.h"
#include "graph/layout_context.h"
#include "ops/control/control_flow.h"
#include "ops/control/scan.h"
#include "ops/indexing/nonzero.h"
#include "ops/megengine/dropout.h"
#include "test/runtime/allocations.h"
#include "test/support/graphs.h"

namespace wrenlite {
namespace {

using Catch::Contains;
using namespace test;

struct Calls {
  int inferred = 0;
  int bound = 0;
  int run = 0;
};

/// Copies its input, and counts what is asked of it.
struct Probe {
  static constexpr std::string_view name = "Probe";
  Calls* calls;

  void infer(InferContext& context) const {
    ++calls->inferred;
    context.set_output(0, context.input(0));
  }

  dnn::Kernel bind(const BindContext& context) const {
    ++calls->bound;
    const dnn::Kernel copy = context.kernels().copy({context.input(0), context.output(0)});
    return {[copy, counts = calls](const dnn::Frame& frame) {
      ++counts->run;
      copy.run(frame);
    }};
  }
};

Var probe(Calls& calls, Var x) { return x.builder().add(Probe{&calls}, {x}); }
Var less(Var a, double b) { return binary(BinaryFunction::less, a, scalar_like(a, b)); }
Tensor count(int64_t value) { return Tensor::scalar(value); }

Session finish(Builder& builder, LoopBuilder& loop) {
  const LoopBuilder::Results results = loop.finish();
  add_outputs(builder, results.states);
  add_outputs(builder, results.records);
  return session_of(builder);
}

TEST_CASE("each recorder sees the values computed from the old state") {
  Builder b;
  LoopBuilder loop(b);
  const Var older = loop.state(b.input("older"));
  const Var newer = loop.state(b.input("newer"));
  loop.assign(older, newer);
  loop.assign(newer, older + newer);
  for (const Record what : {Record::last, Record::all, Record::sum}) loop.record(older, what);
  loop.repeat_while(less(older, 8));
  Session session = finish(b, loop);

  const auto from = [&](float first) {
    return session.run({Tensor::scalar(first), Tensor::scalar(first)});
  };
  for (int round = 0; round < 2; ++round) {
    const std::vector<Tensor> fibonacci = from(1);
    CHECK(floats(fibonacci[0]) == Floats{13});
    CHECK(floats(fibonacci[1]) == Floats{21});
    CHECK(floats(fibonacci[2]) == Floats{8});
    CHECK(floats(fibonacci[3]) == Floats{1, 1, 2, 3, 5, 8});
    CHECK(floats(fibonacci[4]) == Floats{20});
    const std::vector<Tensor> once = from(9);
    CHECK(floats(once[3]) == Floats{9});
    CHECK(floats(once[4]) == Floats{9});
  }
}

TEST_CASE("a loop without passes keeps its state and records nothing") {
  Builder b;
  LoopBuilder loop(b);
  const Var x = loop.state(b.input("x"));
  loop.limit(b.input("limit"));
  loop.start_if(b.input("start"));
  loop.assign(x, x * 2.0);
  loop.record(x, Record::all);
  loop.record(x, Record::sum);
  Session session = finish(b, loop);
  const Tensor first = Tensor::of<float>({2}, {1, 2});

  CHECK(floats(session.run({first, count(3), Tensor::scalar(true)})[2]) == Floats{7, 14});
  for (const int64_t limit : {0, -1, 3}) {
    const auto outputs = session.run({first, count(limit), Tensor::scalar(limit <= 0)});
    CHECK(floats(outputs[0]) == Floats{1, 2});
    CHECK(outputs[1].shape() == Shape{0, 2});
    CHECK(floats(outputs[2]) == Floats{0, 0});
  }
}

TEST_CASE("a body that does not suit its inputs fails only if it runs") {
  Builder b;
  LoopBuilder loop(b);
  const Var x = loop.state(b.input("x"));
  loop.limit(b.input("limit"));
  loop.assign(x, reshape(x, {3}));
  Session session = finish(b, loop);
  const Tensor pair = Tensor::of<float>({2}, {1, 2});

  CHECK_THROWS_WITH(session.run({pair, count(1)}), Contains("cannot reshape {2} to {3}"));
  CHECK(floats(session.run({pair, count(0)})[0]) == Floats{1, 2});
}

TEST_CASE("a state may change its shape, but what is stacked or summed may not") {
  const Record what = GENERATE(Record::last, Record::all, Record::sum);
  Builder b;
  LoopBuilder loop(b);
  const Var list = loop.state(b.input("list"));
  loop.limit(b.input("limit"));
  loop.assign(list, concat({list, unsqueeze(loop.counter(), {0})}, 0));
  loop.record(list, what);
  Session session = finish(b, loop);
  const Tensor empty = Tensor::of<int64_t>({0}, {});

  if (what == Record::last) {
    const std::vector<Tensor> outputs = session.run({empty, count(12)});
    CHECK(outputs[0].to_ints() == Ints{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
    CHECK(outputs[1].shape() == Shape{11});
    CHECK_THROWS_WITH(session.run({empty, count(0)}), Contains("the loop made no pass"));
  } else {
    CHECK_THROWS_WITH(session.run({empty, count(2)}), Contains("is int64 {1} in pass 1"));
  }
}

TEST_CASE("a body may branch on its data, and take shapes from it") {
  Builder b;
  LoopBuilder collatz(b);
  const Var n = collatz.state(b.input("n"));
  const Var is_odd = binary(BinaryFunction::mod, n, scalar_like(n, 2));
  const Var next = if_else(
      is_odd, {n}, [](auto& in) { return std::vector{in[0] * 3.0 + 1.0}; },
      [](auto& in) { return std::vector{in[0] / 2.0}; })[0];
  collatz.assign(n, next);
  collatz.record(next, Record::all);
  collatz.record(shape_of(collatz.body().add(ops::NonZero{}, {is_odd})), Record::sum);
  collatz.repeat_while(next - 1.0);

  const std::vector<Tensor> outputs = finish(b, collatz).run({Tensor::of<int64_t>({1}, {6})});

  CHECK(outputs[1].to_ints() == Ints{3, 10, 5, 16, 8, 4, 2, 1});
  CHECK(outputs[2].to_ints() == Ints{8, 2});
}

TEST_CASE("an inner loop may run as often as the outer one has") {
  Builder b;
  LoopBuilder outer(b);
  outer.limit(b.input("limit"));
  LoopBuilder inner(outer.body());
  inner.limit(outer.counter());
  inner.record(inner.counter() * inner.fixed(outer.counter()), Record::sum);
  outer.record(inner.finish().records[0], Record::all);

  CHECK(finish(b, outer).run({count(5)})[0].to_ints() == Ints{0, 0, 2, 9, 24});
}

TEST_CASE("the trip count is inferred from counters that the condition compares") {
  struct Case {
    std::function<Var(LoopBuilder&, Builder&)> condition;
    int64_t passes;
    bool is_inferred;
  };
  const auto counting = [](LoopBuilder& loop, Builder& b, int32_t first, double step) {
    const Var state = loop.state(b.constant(Tensor::scalar(first)));
    loop.assign(state, state + step);
    return state;
  };
  const std::vector<Case> cases = {
      {[](auto& loop, auto&) { return less(loop.counter(), 4); }, 5, true},
      {[](auto& loop, auto&) { return less(loop.counter() + 1.0, 4); }, 4, true},
      {[](auto& loop, auto&) { return less(loop.counter(), -3); }, 1, true},
      {[](auto& loop, auto& b) {
         const Var length = loop.fixed(shape_of(b.constant(Tensor({DType::u8, {7}}))));
         return binary(BinaryFunction::less_equal, loop.counter(), length);
       },
       9, true},
      {[&](auto& loop, auto& b) { return less(counting(loop, b, 1, 3), 10); }, 4, true},
      {[&](auto& loop, auto& b) { return less(0.0 - counting(loop, b, 5, -2), 0); }, 4, true},
      {[](auto& loop, auto& b) {
         loop.limit(b.constant(count(3)));
         return less(loop.counter(), 100);
       },
       3, true},
      {[](auto& loop, auto&) {
         return binary(BinaryFunction::bit_and, less(loop.counter(), 9), less(loop.counter(), 2));
       },
       3, true},
      // It wraps around, and so gets past the bound later than arithmetic says.
      {[&](auto& loop, auto& b) { return less(counting(loop, b, 0, 1500000000), 2000000000); }, 11,
       false},
      {[](auto& loop, auto&) { return less(loop.counter() * loop.counter(), 10); }, 5, false},
  };
  for (const Case& test : cases) {
    CAPTURE(&test - cases.data());
    Builder b;
    LoopBuilder loop(b);
    loop.repeat_while(test.condition(loop, b));
    loop.record(loop.counter(), Record::all);
    Session session = finish(b, loop);

    const TensorType stack{DType::i64, {test.passes}};
    CHECK(session.infer_outputs({}).back() ==
          (test.is_inferred ? std::optional(stack) : std::nullopt));
    CHECK(session.run({}).back().shape() == stack.shape);
  }
}

TEST_CASE("the body is planned once, and what does not change is computed once") {
  Calls invariant;
  Calls varying;
  Builder b;
  LoopBuilder loop(b);
  const Var sum = loop.state(b.input("sum"));
  loop.assign(sum, probe(varying, sum) + probe(invariant, loop.fixed(b.input("term"))));
  loop.limit(b.input("limit"));
  Session session = finish(b, loop);

  CHECK(floats(session.run({Tensor::scalar(1.F), Tensor::scalar(2.F), count(50)})[0]) ==
        Floats{101});
  CHECK(floats(session.run({Tensor::scalar(1.F), Tensor::scalar(3.F), count(10)})[0]) ==
        Floats{31});
  session.run({Tensor::scalar(1.F), Tensor::scalar(3.F), count(0)});

  CHECK(varying.bound == 1);
  CHECK(varying.run == 60);
  CHECK(invariant.run == 2);
}

TEST_CASE("after its first run, a nested loop allocates nothing") {
  Builder b;
  LoopBuilder outer(b);
  outer.limit(b.input("limit"));
  LoopBuilder inner(outer.body());
  const Var x = inner.state(outer.fixed(b.constant(Tensor::scalar(1.F))));
  inner.assign(x, x + inner.fixed(cast(outer.counter(), DType::f32)) * 2.0);
  for (const Record what : {Record::last, Record::all, Record::sum}) inner.record(x, what);
  inner.repeat_while(less(inner.counter(), 3));
  for (const Var value : inner.finish().records) outer.record(value, Record::all);
  Session session = finish(b, outer);
  const Tensor limit = count(100);
  const TensorView input = limit.view();
  std::vector<Floats> outputs(3, Floats(400));
  const auto allocations = [&] {
    const int64_t before = allocation_count();
    session.run({&input, 1},
                [&](size_t index, const TensorType&) { return outputs[index].data(); });
    return allocation_count() - before;
  };

  CHECK(allocations() > 0);
  CHECK(allocations() == 0);
  CHECK(outputs[2][99] == 4 + 6 * 2 * 99);
}

TEST_CASE("random numbers go on from pass to pass, and from plan to plan") {
  const ops::Dropout dropout{0.5F, 7};
  const auto ones = [](int64_t size) { return Tensor::of<float>({size}, Floats(size, 1)); };
  Builder whole;
  whole.output("y", whole.add(dropout, {whole.input("x")}));
  const Floats expected = floats(session_of(whole).run({ones(64)})[0]);

  Builder b;
  LoopBuilder loop(b);
  loop.limit(b.constant(count(4)));
  loop.record(loop.body().add(dropout, {loop.fixed(b.input("x"))}), Record::all);
  Session session = finish(b, loop);
  Floats drawn = floats(session.run({ones(6)})[0]);
  for (const float element : floats(session.run({ones(10)})[0])) drawn.push_back(element);

  CHECK(drawn == expected);
}

TEST_CASE("Scan slices and stacks along any axis, in either direction") {
  Builder body;
  const Var before = body.input("sum");
  const Var sum = before + body.input("column");
  add_outputs(body, {sum, sum});
  Builder b;
  const Var first = b.input("first");
  const ops::Scan scan{body.finish_shared(), 1, {{-1, true}}, {{1, true}}};
  add_outputs(b, b.add(scan, {first, b.input("x")}, 2));
  Session session = session_of(b);
  const Tensor zeros = Tensor::of<float>({2}, {0, 0});

  const auto outputs = session.run({zeros, Tensor::of<float>({2, 3}, {1, 2, 3, 4, 5, 6})});
  CHECK(floats(outputs[0]) == Floats{6, 15});
  CHECK(floats(outputs[1]) == Floats{6, 5, 3, 15, 11, 6});
  CHECK(session.run({zeros, Tensor::of<float>({2, 0}, {})})[1].shape() == Shape{2, 0});
}

TEST_CASE("planning again infers only what the changed input reaches") {
  Calls steady;
  Calls growing;
  Builder b;
  const Var token = probe(steady, b.input("token"));
  b.output("y", probe(growing, concat({b.input("cache"), token * 2.0}, 0)));
  Session session = session_of(b);

  for (int64_t length = 0; length < 20; ++length) {
    Floats cache(length, 1);
    const Tensor y = session.run({Tensor::of<float>({1}, {3}), Tensor::of({length}, cache)})[0];
    cache.push_back(6);
    CHECK(floats(y) == cache);
  }

  CHECK(growing.inferred == 20);
  CHECK(steady.inferred == 2);  // the cache starts with the second plan
}

/// Transforms its weights as it expands, as operators do that compute in another type.
struct AddProbed {
  static constexpr std::string_view name = "AddProbed";
  Calls* calls;

  std::vector<Var> expand(const ExpandContext& context) const {
    return {context.input(0) + probe(*calls, context.input(1))};
  }
};

TEST_CASE("weights that an operator transforms are kept when its input changes shape") {
  Calls calls;
  Builder b;
  const Var weights = b.constant(Tensor::of({100}, Floats(100, 2)));
  b.output("y", b.add(AddProbed{&calls}, {b.input("x"), weights}));
  Session session = session_of(b);

  for (int64_t rows = 1; rows < 10; ++rows) {
    CHECK(floats(session.run({Tensor::of({rows, 1}, Floats(rows, 1))})[0]) ==
          Floats(rows * 100, 3));
  }

  CHECK(calls.run == 2);
}

}  // namespace
}  // namespace wrenlite
