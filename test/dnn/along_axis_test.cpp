#include <catch2/catch.hpp>
#include <cmath>

#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

using dnn::Kernels;

AxisSplit random_split(Random& random) {
  if (random.one_in(2))
    return {random.between(1, 9), random.extent(random.pick({40, 300, 20000})), 1};
  return {random.between(1, 3), random.extent(random.pick({20, 300})),
          random.extent(random.pick({20, 600}))};
}

int64_t size_of(const AxisSplit& split) { return split.outer * split.length * split.inner; }

TEST_CASE("reductions match the reference") {
  for_random_cases(300, [](Random& random) {
    using enum dnn::Reduction;
    const dnn::ReduceProblem p{random.pick({sum, mean, min, max}), DType::f32,
                               random_split(random)};
    const float terms = p.reduction == sum    ? static_cast<float>(p.split.length)
                        : p.reduction == mean ? 1
                                              : 0;
    const KernelCase test_case{
        .inputs = {with_special_values(random, random.floats({size_of(p.split)}))},
        .output_extent = p.split.outer * p.split.inner,
        .absolute_error = 2 * kEpsilon * terms};
    CHECK(check_against_reference(random, test_case,
                                  [&](const Kernels& k, int) { return k.reduce(p); }) == "vector");
  });
}

TEST_CASE("softmax matches the reference") {
  for_random_cases(200, [](Random& random) {
    const dnn::SoftmaxProblem p{random_split(random)};
    // Inputs this large overflow exp() unless the maximum is subtracted first.
    const float magnitude = random.pick({1.0F, 200.0F});
    KernelCase test_case{
        .inputs = {with_special_values(random, random.floats({size_of(p.split)}, magnitude))},
        .output_extent = size_of(p.split),
        .absolute_error = kEpsilon / 16,
        .relative_error = 16 * kEpsilon};
    if (random.one_in(2)) test_case.overwritten_input = 0;
    CHECK(check_against_reference(random, test_case,
                                  [&](const Kernels& k, int) { return k.softmax(p); }) == "vector");
  });
}

TEST_CASE("normalisation matches the reference, also far from zero") {
  for_random_cases(200, [](Random& random) {
    const dnn::NormalizeProblem p{random.between(1, 90), 7 + random.extent(random.pick({40, 800})),
                                  1e-5F, !random.one_in(3)};
    const Tensor x = random.floats({p.rows * p.length});
    // A variance taken as the mean square less the squared mean would be lost at this offset.
    const float offset = random.pick({0.0F, 100.0F});
    for (float& value : x.elements<float>()) value += offset;
    const auto optional_row = [&] {
      return random.one_in(3) ? Tensor() : random.floats({p.length});
    };
    KernelCase test_case{.inputs = {x, optional_row(), optional_row()},
                         .output_extent = x.size(),
                         .absolute_error = 16 * kEpsilon * (1 + offset)};
    if (random.one_in(2)) test_case.overwritten_input = 0;
    CHECK(check_against_reference(random, test_case, [&](const Kernels& k, int) {
            return k.normalize(p);
          }) == "vector");
  });
}

TEST_CASE("resampling matches the reference") {
  for_random_cases(200, [](Random& random) {
    const dnn::ResampleProblem p{
        {random.between(1, 9), random.between(1, 20), random.extent(random.pick({3, 300}))},
        random.between(1, 40),
        random.between(1, 4)};
    const Tensor indices({DType::i64, {p.outputs * p.taps}});
    for (int64_t& index : indices.elements<int64_t>())
      index = random.between(0, p.split.length - 1);
    const KernelCase test_case{
        .inputs = {random.floats({size_of(p.split)}), indices, random.floats(indices.shape())},
        .output_extent = p.split.outer * p.outputs * p.split.inner,
        .absolute_error = 4 * kEpsilon};
    check_against_reference(random, test_case,
                            [&](const Kernels& k, int) { return k.resample(p); });
  });
}

}  // namespace
}  // namespace wrenlite::test
