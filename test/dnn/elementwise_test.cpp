#include <catch2/catch.hpp>
#include <cmath>

#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

using dnn::Kernels;
using dnn::UnaryFunction;

Shape random_shape(Random& random) {
  Shape shape = Dims::filled(random.between(0, 4), 1);
  for (int64_t& extent : shape) extent = random.between(1, 5);
  if (shape.rank() > 0)
    shape[random.between(0, shape.rank() - 1)] = random.extent(random.pick({40, 40, 40, 3000}));
  return shape;
}

Shape broadcastable_to(Random& random, Shape shape) {
  for (int64_t& extent : shape) extent = random.one_in(4) ? 1 : extent;
  return random.one_in(4)
             ? shape.slice(static_cast<int>(random.between(0, shape.rank())), shape.rank())
             : shape;
}

Layout any_layout(Random& random, const Shape& shape) {
  return random_layout(
      random, shape, random.one_in(3) ? random.permutation(shape.rank()) : row_major(shape.rank()));
}

TEST_CASE("every function of floats is within a few units in the last place") {
  for (int index = 0; index <= static_cast<int>(UnaryFunction::mish); ++index) {
    const auto function = static_cast<UnaryFunction>(index);
    if (!accepts(function, DType::f32)) continue;
    CAPTURE(index);
    for_random_cases(24, [&](Random& random) {
      const Shape shape = random.one_in(3) ? Shape{2000} : random_shape(random);
      const dnn::UnaryProblem p{
          {function, 0.25F, 0.5F}, any_layout(random, shape), any_layout(random, shape)};
      const float magnitude = random.pick({1e-6F, 0.01F, 1.0F, 4.0F, 12.0F, 110.0F, 1e12F});
      // Where a formula subtracts, or its result has all but vanished, the error is absolute.
      const bool cancels =
          function >= UnaryFunction::hard_sigmoid || function == UnaryFunction::sigmoid;
      const KernelCase test_case{
          .inputs = {with_special_values(random, random.floats({extent_of(p.x)}, magnitude))},
          .output_extent = extent_of(p.y),
          .absolute_error = cancels ? 2 * kEpsilon * std::min(magnitude, 1.0F) : 1e-37F,
          .relative_error = 4 * kEpsilon};
      check_against_reference(random, test_case, [&](const Kernels& k, int) { return k.unary(p); });
    });
  }
}

TEST_CASE("arithmetic broadcasts, in any layout, exactly as the reference does") {
  for_random_cases(600, [&](Random& random) {
    using enum dnn::BinaryFunction;
    const Shape shape = random_shape(random);
    dnn::BinaryProblem p{random.pick({add, sub, mul, div, min, max, prelu}),
                         any_layout(random, broadcastable_to(random, shape)),
                         any_layout(random, broadcastable_to(random, shape)),
                         any_layout(random, shape)};
    const bool is_in_place = random.one_in(4);
    if (is_in_place) p.a = p.y;
    KernelCase test_case{.inputs = {with_special_values(random, random.floats({extent_of(p.a)})),
                                    with_special_values(random, random.floats({extent_of(p.b)}))},
                         .output_extent = extent_of(p.y)};
    if (is_in_place) test_case.overwritten_input = 0;
    check_against_reference(random, test_case, [&](const Kernels& k, int) { return k.binary(p); });
  });
}

TEST_CASE("copies between any two layouts match the reference") {
  int transposes = 0;
  for_random_cases(600, [&](Random& random) {
    const Shape shape =
        random.one_in(4) ? Shape{random.extent(70), random.extent(700)} : random_shape(random);
    const Shape from = random.one_in(5) ? broadcastable_to(random, shape) : shape;
    const dnn::CopyProblem p{random_layout(random, from, random.permutation(from.rank())),
                             any_layout(random, shape)};
    const KernelCase test_case{.inputs = {random.floats({extent_of(p.x)})},
                               .output_extent = extent_of(p.y)};
    const std::string_view algorithm = check_against_reference(
        random, test_case, [&](const Kernels& k, int) { return k.copy(p); });
    transposes += algorithm == "transpose" || algorithm == "shuffle";
  });
  CHECK(transposes > 100);
}

}  // namespace
}  // namespace wrenlite::test
