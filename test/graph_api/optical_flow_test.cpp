#include <catch2/catch.hpp>
#include <cmath>

#include "wrenlite/graph.h"

namespace wrenlite {
namespace {

TEST_CASE("optical_flow() gives a shift as right and down, in 1/32 of a pixel") {
  constexpr int64_t kSide = 64;
  Tensor frames({DType::u8, {1, 2, kSide, kSide, 4}});
  for (int64_t i = 0; uint8_t & byte : frames.elements<uint8_t>()) {
    const int64_t pixel = i++ / 4;
    const int64_t frame = pixel / kSide / kSide;
    const auto x = static_cast<double>(pixel % kSide - 3 * frame);
    const auto y = static_cast<double>(pixel / kSide % kSide + 2 * frame);
    byte =
        static_cast<uint8_t>(128 + 60 * std::sin(x * x / 300 + y / 9) + 60 * std::cos(y * y / 250));
  }
  Builder b;
  b.output("flow", optical_flow(b.input("frames"), ops::FlowEffort::high));
  const Tensor flow = make_session(b.finish()).run({frames})[0];

  REQUIRE(flow.type() == TensorType{DType::i16, {1, 1, 16, 16, 2}});
  constexpr size_t kMiddle = size_t{8 * 16 + 8} * 2;
  CHECK(flow.elements<int16_t>()[kMiddle] == Approx(3 * 32).margin(2));
  CHECK(flow.elements<int16_t>()[kMiddle + 1] == Approx(-2 * 32).margin(2));
}

}  // namespace
}  // namespace wrenlite
