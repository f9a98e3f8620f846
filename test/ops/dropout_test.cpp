#include "ops/megengine/dropout.h"

#include <catch2/catch.hpp>

#include "dnn/reference/xoroshiro.h"
#include "test/support/graphs.h"

namespace wrenlite::ops {
namespace {

using namespace test;

TEST_CASE("Dropout draws one sequence, in order, over runs and shapes") {
  Builder b;
  add_outputs(b, b.add(Dropout{0.5F, 7}, {unary(UnaryFunction::neg, b.input("x"))}, 2));
  Session session = session_of(b);
  Xoroshiro sequence(7);
  for (const int64_t size : {5, 5, 5, 70001, 256, 5}) {
    Floats expected(size);
    for (float& element : expected) element = sequence.uniform() >= 0.5F ? 6 : 0;
    const std::vector<Tensor> outputs = session.run({Tensor::of({size}, Floats(size, -3))});
    REQUIRE((floats(outputs[0]) == expected));
    REQUIRE((outputs[1].to_ints().back() == 1) == (expected.back() == 6));
  }
}

}  // namespace
}  // namespace wrenlite::ops
