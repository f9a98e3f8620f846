// What custom operators promise to C and C++ callers, and Python cannot show.

#include <catch2/catch.hpp>

#include "lite-c/wrenlite_c.h"
#include "ops/custom/custom.h"
#include "test/runtime/allocations.h"
#include "test/support/graphs.h"

namespace wrenlite::test {
namespace {

using Catch::Contains;

int infer_as_input(WrenliteOperatorCall* call) {
  call->outputs[0] = call->inputs[0];
  return 0;
}

int negate_list(WrenliteOperatorCall* call) {
  if (wrenlite_open_output(call, 0) != 0) return -1;
  const auto* x = static_cast<const float*>(call->inputs[0].data);
  std::transform(x, x + call->inputs[0].shape[0], static_cast<float*>(call->outputs[0].data),
                 std::negate());
  return 0;
}

/// The session is all that holds the operator.
Session session_with(const WrenliteOperator& definition) {
  REQUIRE(wrenlite_register_operator(&definition) == 0);
  Builder builder;
  const Var x = builder.input("x", {DType::f32});
  builder.output(
      "y", builder.add(ops::Custom{ops::find_custom_definition(definition.name)}, {x + 1}) * 2);
  REQUIRE(wrenlite_unregister_operator(definition.name) == 0);
  return session_of(builder);
}

std::vector<Tensor> run_with(WrenliteOperatorCallback infer, WrenliteOperatorCallback compute) {
  return session_with({"Faulty", infer, 0, compute}).run({Tensor::of<float>({2}, {1, 2})});
}

TEST_CASE("a custom operator adds no allocation to a run, and is released with its last model") {
  int releases = 0;
  {
    Session session = session_with({"Negate", infer_as_input, 0, negate_list, &releases,
                                    [](void* count) { ++*static_cast<int*>(count); }});
    const Tensor x = Tensor::of<float>({2}, {1, 2});
    const TensorView input = x.view();
    Floats y(2);
    const auto run = [&] {
      session.run({&input, 1}, [&](size_t, const TensorType&) -> void* { return y.data(); });
    };
    run();
    const auto before = allocation_count();
    run();
    CHECK(allocation_count() == before);
    CHECK(y == Floats{-4, -6});
    CHECK(releases == 0);
  }
  CHECK(releases == 1);
}

TEST_CASE("each way for a callback to go wrong is the run's error") {
  using Call = WrenliteOperatorCall*;
  CHECK_THROWS_WITH(run_with(infer_as_input, [](Call) -> int { throw std::logic_error("mine"); }),
                    Contains("Custom: mine"));
  CHECK_THROWS_WITH(run_with([](Call) { return 7; }, negate_list),
                    Contains("infer callback returned 7"));
  CHECK_THROWS_WITH(run_with(infer_as_input, [](Call) { return 0; }),
                    Contains("did not open output 0"));
  CHECK_THROWS_WITH(run_with(negate_list, negate_list), Contains("only the compute callback"));
  CHECK_THROWS_WITH(run_with(nullptr, negate_list), Contains("output 0: its rank is -1"));
  const auto ignores_failure = [](Call call) {
    wrenlite_open_output(call, 1);
    return negate_list(call);
  };
  CHECK_THROWS_WITH(run_with(infer_as_input, ignores_failure), Contains("there is no output 1"));
}

TEST_CASE("a registration needs a name and a compute callback") {
  for (const WrenliteOperator& definition : {WrenliteOperator{"Name"}, {.compute = negate_list}})
    CHECK(wrenlite_register_operator(&definition) == -1);
  CHECK(wrenlite_register_operator(nullptr) == -1);
  CHECK(wrenlite_unregister_operator("Name") == -1);
  CHECK(wrenlite_open_output(nullptr, 0) == -1);
}

}  // namespace
}  // namespace wrenlite::test
