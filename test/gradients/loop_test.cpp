#include <catch2/catch.hpp>

#include "ops/control/control_flow.h"
#include "ops/gradients/backpropagate.h"
#include "ops/megengine/dropout.h"
#include "test/gradients/finite_differences.h"

namespace wrenlite {
namespace {

using namespace test;

Var tanh(Var x) { return unary(UnaryFunction::tanh, x); }
Var less(Var a, double b) { return binary(BinaryFunction::less, a, scalar_like(a, b)); }

TEST_CASE("an RNN under each recorder") {
  const Record what = GENERATE(Record::last, Record::all, Record::sum);
  const int64_t steps = GENERATE(1, 4);
  const int64_t time_axis = GENERATE(0, -1);
  const Shape sequence = time_axis == 0 ? Shape{steps, 2, 3} : Shape{2, 3, steps};
  check_gradients({{sequence}, {{2, 4}}, {{3, 4}}, {{4, 4}}}, [&](Inputs x) {
    LoopBuilder loop(x[0].builder());
    const Var input = gather(loop.fixed(x[0]), loop.counter(), time_axis);
    const Var h = loop.state(x[1]);
    const Var next = tanh(matmul(input, loop.fixed(x[2])) + matmul(h, loop.fixed(x[3])));
    loop.assign(h, next);
    loop.record(next * h, what);
    loop.repeat_while(less(loop.counter() + 1, steps));
    const LoopBuilder::Results results = loop.finish();
    return results.records[0] + results.states[0];
  });
}

TEST_CASE("a nested loop whose inner length is the outer counter") {
  check_gradients({{{3}}, {{4, 3}}}, [](Inputs x) {
    LoopBuilder outer(x[0].builder());
    const Var h = outer.state(x[0]);
    const Var rows = outer.fixed(x[1]);
    LoopBuilder inner(outer.body());
    const Var v = inner.state(h);
    inner.assign(v, tanh(v + gather(inner.fixed(rows), inner.counter(), 0)));
    inner.record(v * inner.fixed(h), Record::sum);
    inner.limit(outer.counter());
    const LoopBuilder::Results results = inner.finish();
    outer.assign(h, results.states[0] + gather(rows, outer.counter(), 0) * 0.5);
    outer.record(results.records[0], Record::all);
    outer.limit(x[0].builder().constant(Tensor::scalar(4)));
    return outer.finish().records[0];
  });
}

TEST_CASE("a loop that runs until its data says so, with an integer state and a branch") {
  check_gradients({{{}, 0.4F, 0.4F}, {{}, 1.7F, 1.7F}}, [](Inputs x) {
    LoopBuilder loop(x[0].builder());
    const Var parity = loop.state(x[0].builder().constant(Tensor::scalar(0)));
    const Var value = loop.state(x[0]);
    const Var next = if_else(
        parity, {value, loop.fixed(x[1])}, [](Inputs in) { return std::vector{in[0] * in[1]}; },
        [](Inputs in) { return std::vector{in[0] + tanh(in[0])}; })[0];
    loop.assign(parity, 1 - parity);
    loop.assign(value, next);
    loop.record(next, Record::all);
    loop.repeat_while(less(next, 4.5));
    return loop.finish().records[0];
  });
}

TEST_CASE("a loop without passes hands its state's gradient through") {
  check_gradients({{{2}}, {{2}}}, [](Inputs x) {
    LoopBuilder loop(x[0].builder());
    const Var h = loop.state(x[0]);
    loop.assign(h, h * loop.fixed(x[1]));
    loop.record(h, Record::sum);
    loop.limit(x[0].builder().constant(Tensor::scalar(0)));
    const LoopBuilder::Results results = loop.finish();
    return results.states[0] + results.records[0];
  });
}

TEST_CASE("a loop that draws random numbers is refused, as it would draw others on the way back") {
  Builder b;
  const Var x = b.input("x");
  LoopBuilder loop(b);
  loop.record(loop.body().add(ops::Dropout{0.5F}, {loop.fixed(x)}, 2)[0], Record::sum);
  loop.limit(b.constant(Tensor::scalar(2)));
  add_outputs(b, gradients(loop.finish().records[0], {x}));

  CHECK_THROWS_WITH(session_of(b).run({Tensor::scalar(1.F)}),
                    Catch::Contains("Loop has no gradient, because it draws random numbers"));
}

}  // namespace
}  // namespace wrenlite
