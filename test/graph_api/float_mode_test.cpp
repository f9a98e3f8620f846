#include <catch2/catch.hpp>
#include <cfenv>

#include "test/support/graphs.h"
#include "wrenlite/graph.h"

namespace wrenlite {
namespace {

TEST_CASE("the caller's rounding mode does not reach the constants that a session folds") {
  Builder b;
  const Var third = b.constant(Tensor::scalar(1.0F)) / b.constant(Tensor::scalar(3.0F));
  b.output("y", b.input("x") + third);
  Graph graph = b.finish();

  std::fesetround(FE_DOWNWARD);
  Session session = make_session(std::move(graph));
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);

  CHECK(mode == FE_DOWNWARD);
  CHECK(test::floats(session.run({Tensor::scalar(0.0F)})[0]) == test::Floats{0x1.555556p-2F});
}

}  // namespace
}  // namespace wrenlite
