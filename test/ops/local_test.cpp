#include "ops/megengine/local.h"

#include <catch2/catch.hpp>

#include "test/support/graphs.h"
#include "test/support/random.h"

namespace wrenlite::ops {
namespace {

using namespace test;

Dims coordinates(int64_t flat, const Shape& shape) {
  Dims at = shape;
  for (int axis = shape.rank() - 1; axis >= 0; flat /= shape[axis--]) at[axis] = flat % shape[axis];
  return at;
}

TEST_CASE("Local and its two gradients match their definition, on every other image of a batch") {
  for_random_cases(60, [](Random& random) {
    const auto some = [&](int64_t least = 1) { return random.between(least, 3); };
    const Dims strides{some(), some()};
    const Dims pads{some(0), some(0)};
    const Local op{{strides, {}, pads, pads}, random.one_in(2)};
    const int64_t batch = some();
    const int64_t groups = some();
    Shape filter{groups, 0, 0, some(), some(), some(), random.extent(20)};
    const Shape image{batch, groups * filter[3], 2 + some(), 2 + some()};
    for (const int i : {0, 1})
      filter[1 + i] = (image[2 + i] + 2 * pads[i] - filter[4 + i]) / strides[i] + 1;
    const Shape result{batch, groups * filter[6], filter[1], filter[2]};
    const Tensor x = random.floats({2 * batch, image[1], image[2], image[3]});
    const Tensor w = random.floats(groups == 1 ? filter.slice(1, 7) : filter);
    const Tensor g = random.floats(result);

    std::vector<Floats> expected = {Floats(g.size()), Floats(image.product()), Floats(w.size())};
    for (int64_t i = 0; i < batch * w.size(); ++i) {
      const int64_t n = i / w.size();
      const Dims at = coordinates(i % w.size(), filter);
      const int64_t row = at[1] * strides[0] - pads[0] + (op.flip ? filter[4] - 1 - at[4] : at[4]);
      const int64_t column =
          at[2] * strides[1] - pads[1] + (op.flip ? filter[5] - 1 - at[5] : at[5]);
      if (row < 0 || row >= image[2] || column < 0 || column >= image[3]) continue;
      const auto source = [&](int64_t item) {
        return ((item * image[1] + at[0] * filter[3] + at[3]) * image[2] + row) * image[3] + column;
      };
      const int64_t target =
          ((n * result[1] + at[0] * filter[6] + at[6]) * result[2] + at[1]) * result[3] + at[2];
      const float input = x.elements<float>()[source(2 * n)];
      const float weight = w.elements<float>()[i % w.size()];
      expected[0][target] += input * weight;
      expected[1][source(n)] += g.elements<float>()[target] * weight;
      expected[2][i % w.size()] += g.elements<float>()[target] * input;
    }

    Builder b;
    const Var images = slice(b.input("x"), 0, 0, INT64_MAX, 2);
    const Var weights = b.constant(w);
    const Var gradient = b.input("g");
    add_outputs(
        b, {b.add(op, {images, weights}), b.add(LocalBackwardData{op}, {weights, gradient, images}),
            b.add(LocalBackwardFilter{op}, {images, gradient, weights})});
    const std::vector<Tensor> outputs = session_of(b).run({x, g});
    for (size_t i = 0; i < outputs.size(); ++i) {
      CAPTURE(i);
      REQUIRE_THAT(floats(outputs[i]), Catch::Matchers::Approx(expected[i]).margin(1e-4));
    }
  });
}

}  // namespace
}  // namespace wrenlite::ops
