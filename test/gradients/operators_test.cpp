#include <catch2/catch.hpp>

#include "formats/wren/archive.h"
#include "ops/gradients/backpropagate.h"
#include "ops/operator_list.h"
#include "test/gradients/finite_differences.h"

namespace wrenlite::ops {
namespace {

using Catch::Contains;
using namespace test;

Var add(const Operator& op, const std::vector<Var>& inputs) {
  return inputs[0].builder().add(op, inputs);
}
Var list(Var beside, const Dims& values) { return ints(beside.builder(), values); }
Var indices(Var beside, const Shape& shape, const Ints& values) {
  return beside.builder().constant(Tensor::of(shape, values));
}

void check(const Operator& op, const std::vector<Operand>& operands) {
  CAPTURE(op.name(), describe(operands[0].shape));
  check_gradients(operands, [&](Inputs x) { return add(op, x); });
}

/// Every value of an enum.
template <class Enum>
std::vector<Enum> all() {
  std::vector<Enum> values;
  for (const char letter : formats::wren::enumerator_names<Enum>()) {
    if (letter == ' ') values.push_back(static_cast<Enum>(values.size()));
  }
  return values;
}

TEST_CASE("every unary function of floats") {
  using U = UnaryFunction;
  for (const U function : all<U>()) {
    if (!accepts(function, DType::f32)) continue;
    CAPTURE(function);
    Operand x{{9}, -2.4F, 2.1F};
    if (function == U::sqrt || function == U::log || function == U::log1p ||
        function == U::reciprocal || function == U::acosh) {
      x = {{9}, 1.2F, 3};
    }
    if (function == U::asin || function == U::acos || function == U::atanh || function == U::tan) {
      x = {{9}, -0.9F, 0.9F};
    }
    check(Unary{{function, 0.4F, 0.7F}}, {x});
  }
}

TEST_CASE("every binary function of floats, with broadcasting") {
  for (const BinaryFunction function : all<BinaryFunction>()) {
    if (!accepts(function, DType::f32) || is_comparison(function)) continue;
    CAPTURE(function);
    const float low = function == BinaryFunction::pow ? 0.3F : -2.9F;
    check(Binary{function}, {{{2, 1, 4}, low, 3.3F}, {{3, 1}, 0.47F, 2.2F}});
  }
}

TEST_CASE("selections and casts") {
  check_gradients({{{2, 3}}, {{3}}}, [](Inputs x) {
    return where(binary(BinaryFunction::less, x[0], x[1]), x[0] * x[0], x[1]);
  });
  check_gradients({{{5}}},
                  [](Inputs x) { return cast(softmax(cast(x[0], DType::f64), 0), DType::f32); });
  check_gradients({{{5}}},
                  [](Inputs x) { return x[0] * cast_like(cast(x[0] * 3, DType::i32), x[0]); });
  check(Clip{}, {{{8}}, {{}, -0.5F, -0.5F}, {{}, 0.5F, 0.5F}});
  check(CheckNonFinite{3}, {{{4}}, {{2}}});
}

TEST_CASE("reductions and normalisations") {
  for (const Reduction reduction : all<Reduction>()) {
    CAPTURE(reduction);
    check(Reduce{reduction}, {{{2, 3}}});
    check_gradients({{{2, 3, 2}}}, [&](Inputs x) {
      return reduce(reduction, x[0], {-1, 0}, false);
    });
  }
  check(Reduce{Reduction::product}, {{{3}, -3, 3}});  // one factor is 0
  check(Reduce{Reduction::product}, {{{2}, 0, 0}});
  check(Softmax{0}, {{{3, 2}}});
  check(Softmax{-1, true}, {{{2, 4}}});
  check(Normalize{1}, {{{2, 2, 3}}, {{6}}, {{6}}});
  check(Normalize{.centre = false}, {{{2, 4}}});
  check(LayerNorm{}, {{{2, 4}}, {{4}}, {{1}}});
  check(GroupNorm{2}, {{{1, 4, 3}}, {{4}}, {{4}}});
  check(BatchNorm{}, {{{2, 3, 2}}, {{3}}, {{3}}, {{3}}, {{3}, 0.5F, 2}});
}

TEST_CASE("matrix products") {
  check(MatMul{}, {{{2, 1, 2, 3}}, {{3, 3, 4}}});
  check(MatMul{true, true}, {{{3, 2}}, {{2, 4, 3}}});
  check(MatMul{}, {{{3}}, {{3, 2}}});
  check(MatMul{}, {{{3}}, {{3}}});
  check(MatMul{.activation = {UnaryFunction::tanh}}, {{{2, 3}}, {{3, 4}}, {{4}}, {{2, 4}}});
}

TEST_CASE("convolutions") {
  check(Conv{}, {{{2, 2, 4, 4}}, {{3, 2, 3, 3}}, {{3}}});
  check(Conv{{{2, 1}, {1, 2}, {1, 0}, {0, 2}}, 2}, {{{2, 4, 5, 4}}, {{6, 2, 3, 2}}});
  check(Conv{{{3}, {}, {}, {}, AutoPad::same_lower}, 1, {UnaryFunction::sigmoid}},
        {{{1, 2, 8}}, {{2, 2, 4}}, {{2}}, {{1, 2, 3}}});
  check(Conv{{{2, 2, 2}}, 2}, {{{1, 2, 3, 3, 4}}, {{2, 1, 2, 1, 1}}});
  check(ConvTranspose{}, {{{2, 2, 3, 2}}, {{2, 3, 2, 2}}, {{3}}});
  check(ConvTranspose{{{2, 3}, {2, 1}, {1, 0}, {2, 1}}, 2, {}, {1, 2}},
        {{{1, 4, 3, 2}}, {{4, 2, 2, 3}}});
  check(ConvTranspose{.window = {{2}}, .output_extents = {6}}, {{{1, 2, 3}}, {{2, 1, 3}}});
  const Local local{{{2, 1}, {}, {1, 0}, {1, 0}}, true};
  check(local, {{{2, 2, 4, 3}}, {{2, 2, 2, 3, 2, 2}}});
  check(Local{}, {{{1, 4, 3, 3}}, {{2, 2, 2, 2, 2, 2, 1}}});
  check(LocalBackwardData{local}, {{{2, 2, 1, 3, 2, 2}}, {{2, 2, 2, 2}}, {{2, 1, 4, 3}}});
  check(LocalBackwardFilter{local}, {{{2, 1, 4, 3}}, {{2, 2, 2, 2}}, {{2, 2, 1, 3, 2, 2}}});
}

TEST_CASE("pooling") {
  for (const dnn::PoolMode mode : all<dnn::PoolMode>()) {
    CAPTURE(mode);
    check(Pool{mode, {2, 2}}, {{{2, 2, 3, 4}}});
    check(Pool{mode, {3, 2}, {{2, 2}, {1, 2}, {1, 0}, {1, 1}}, true}, {{{1, 2, 6, 5}}});
    check(Pool{mode, {2, 1, 2}, {.auto_pad = AutoPad::same_upper}}, {{{1, 1, 3, 2, 3}}});
  }
  check(GlobalPool{}, {{{2, 2, 3, 2}}});
}

TEST_CASE("shapes and indices") {
  const std::vector<std::function<Var(Var)>> functions = {
      [](Var x) {
        return reshape(x, {4, -1});
      },
      [](Var x) {
        return squeeze(unsqueeze(add(Flatten{2}, {x}), {0, 2}), {0});
      },
      [](Var x) { return add(Copy{}, {transpose(x, {})}); },
      [](Var x) {
        return transpose(x, {-1, 0, 1});
      },
      [](Var x) {
        return broadcast_to(slice(x, 1, 1, 2), {2, 2, 3, 4});
      },
      [](Var x) {
        return add(Slice{},
                   {x, list(x, {-1, 1}), list(x, {-9, 9}), list(x, {2, 1}), list(x, {-2, 1})});
      },
      [](Var x) {
        return concat({x, slice(x, 1, 0, 0), slice(x, 1, 1, 3) * 2}, -2);
      },
      [](Var x) { return x.builder().add(Split{-1}, {x}, 2)[1]; },
      [](Var x) {
        return gather(x, indices(x, {2, 2}, {2, -1, 0, 2}), 1);
      },
      [](Var x) { return gather(x, indices(x, {}, {1}), -1); },
      [](Var x) {
        return add(GatherElements{2}, {x, indices(x, {1, 2, 2}, {3, 3, 0, -2})});
      },
      [](Var x) {
        return add(GatherND{1}, {x, indices(x, {2, 2, 1}, {0, 0, 2, 1})});
      },
      [](Var x) {
        return add(Pad{PadMode::reflect}, {x, list(x, {0, 1, -1, 0, 2, 1})});
      },
      [](Var x) {
        return add(Tile{}, {x, list(x, {2, 1, 2})});
      },
      [](Var x) {
        return add(Resize{Interpolation::linear}, {x, {}, {}, list(x, {2, 5, 3})});
      },
      [](Var x) {
        return reshape(x, {-1}) * cast_like(gather(shape_of(x), indices(x, {}, {1}), 0), x);
      },
  };
  for (const auto& function : functions) {
    CAPTURE(&function - functions.data());
    check_gradients({{{2, 3, 4}}}, [&](Inputs x) { return function(x[0]); });
  }
  for (const Combine combine : {Combine::replace, Combine::add}) {
    check_gradients({{{3, 2}}, {{2, 2}}}, [&](Inputs x) {
      return add(ScatterElements{0, combine}, {x[0], indices(x[0], {2, 2}, {1, 0, 1, 2}), x[1]});
    });
    check_gradients({{{3, 2}}, {{3, 2}}}, [&](Inputs x) {
      return add(ScatterND{combine}, {x[0], indices(x[0], {3, 1}, {2, 0, 2}), x[1]});
    });
  }
}

TEST_CASE("ranking, running sums and taking by a condition") {
  check(Argsort{0, true}, {{{4, 3}}});
  check(CondTake{Comparison::greater, 0.1F}, {{{3, 3}}, {{3, 3}}});
  for (const bool flag : {false, true}) {
    check_gradients({{{2, 5}}}, [&](Inputs x) {
      return add(SignedTopK{flag}, {x[0], list(x[0], {-3})});
    });
    for (const bool reverse : {false, true}) {
      check_gradients({{{3, 2}}}, [&](Inputs x) {
        return add(CumSum{flag, reverse}, {x[0], list(x[0], {0})});
      });
      check_gradients({{{2, 5}}}, [&](Inputs x) {
        return add(CumProd{flag, reverse}, {x[0], list(x[0], {1})});
      });
    }
  }
  check_gradients({{{2, 4}}}, [](Inputs x) {
    const std::vector<Var> best = x[0].builder().add(TopK{}, {x[0], list(x[0], {2})}, 2);
    return add(ArgsortBackward{}, {best[0] * best[0], best[1], x[0]});
  });
  check_gradients({{{2, 4}}}, [](Inputs x) { return gather(x[0], add(ArgExtreme{1}, {x[0]}), 1); });
  check_gradients({{{4}}}, [](Inputs x) {
    return add(DropoutBackward{0.2F}, {x[0], list(x[0], {1, 0, 0, 1})});
  });
}

TEST_CASE("Dropout's gradient uses the mask of the same run") {
  Builder b;
  const Var x = b.input("x");
  const Var y = b.add(Dropout{0.5F, 3}, {x}, 2)[0];
  add_outputs(b, {y, gradients(y, {x})[0]});
  Session session = session_of(b);

  for (int run = 0; run < 2; ++run) {
    const std::vector<Tensor> outputs = session.run({Tensor::of({40}, Floats(40, 1))});
    CHECK(floats(outputs[1]) == floats(outputs[0]));
  }
}

TEST_CASE("a gradient has a gradient") {
  check_gradients({{{2, 3}}, {{3, 2}}}, [](Inputs x) {
    return gradients(unary(UnaryFunction::tanh, matmul(x[0], x[1])), {x[0]})[0];
  });
}

TEST_CASE("gradients reach constants and intermediate values, for inputs of any shape") {
  Builder b;
  const Var x = b.input("x");
  const Var weight = b.constant(Tensor::scalar(3.F));
  const Var product = x * (weight * weight);
  add_outputs(b, gradients(product * product, {weight, product, b.input("unused")}));
  Session session = session_of(b);

  const std::vector<Tensor> one = session.run({Tensor::scalar(1.F), Tensor::scalar(5.F)});
  CHECK(floats(one[0]) == Floats{108});
  CHECK(floats(one[2]) == Floats{0});
  CHECK(floats(session.run({Tensor::of<float>({2}, {1, 2}), Tensor::scalar(5.F)})[1]) ==
        Floats{18, 36});
}

TEST_CASE("an operator without a gradient is refused by name") {
  Builder b;
  const Var x = b.input("x");
  b.name_nodes("check");
  add_outputs(b, gradients(b.add(AssertWithin{1}, {x, x}), {x}));

  CHECK_THROWS_WITH(session_of(b).run({Tensor::scalar(0.F)}),
                    Contains("node 'check'") && Contains("AssertWithin has no gradient"));
}

}  // namespace
}  // namespace wrenlite::ops
