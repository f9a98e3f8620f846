#include <catch2/catch.hpp>
#include <cmath>

#include "dnn/core/cumsum.h"
#include "dnn/core/ranking.h"
#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

using dnn::Kernels;

AxisSplit random_split(Random& random) {
  if (random.one_in(3))
    return {random.extent(700), random.extent(random.pick({4, 30})), random.pick({1, 1, 2, 5})};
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
    check_against_reference(random, test_case, [&](const Kernels& k, int) { return k.reduce(p); });
  });
}

TEST_CASE("reductions of whole numbers are exact in every type") {
  for_random_cases(300, [](Random& random) {
    using enum dnn::Reduction;
    using enum DType;
    const DType dtype =
        random.pick({f32, f64, f64, f64, i8, u8, i16, u16, i32, u32, i64, u64, boolean});
    const dnn::Reduction reduction = dtype == boolean ? random.pick({min, max})
                                     : dtype == f64   ? random.pick({sum, mean, product, min, max})
                                                      : random.pick({sum, product, min, max});
    const dnn::ReduceProblem p{reduction, dtype, random_split(random)};
    const int64_t bound = reduction == product || dtype == boolean ? 1 : 500;
    const Tensor x = random_whole_numbers(random, {dtype, {size_of(p.split)}}, -bound, bound);
    if (reduction == product) {
      // Signs, and a few factors that make the results differ.
      visit_dtype(dtype, [&]<class T>() {
        for (T& factor : x.elements<T>()) {
          if (factor == T(0)) factor = T(random.between(0, p.split.length) < 4 ? 2 : 1);
        }
      });
    }
    if (dtype == f64 && random.one_in(2))
      x.elements<double>()[random.between(0, x.size() - 1)] = random.pick({NAN, INFINITY});
    const KernelCase test_case{.inputs = {x},
                               .output_extent = p.split.outer * p.split.inner,
                               .output_type = dtype,
                               .is_for_cpu_only = dtype == u64};
    check_against_reference(random, test_case, [&](const Kernels& k, int) { return k.reduce(p); });
  });
}

TEST_CASE("softmax matches the reference") {
  for_random_cases(200, [](Random& random) {
    const dnn::SoftmaxProblem p{random_split(random), random.one_in(2)};
    // Inputs this large overflow exp() unless the maximum is subtracted first.
    const float magnitude = random.pick({1.0F, 200.0F});
    KernelCase test_case{
        .inputs = {with_special_values(random, random.floats({size_of(p.split)}, magnitude))},
        .output_extent = size_of(p.split),
        // A logarithm near 0 has the error of a sum near 1.
        .absolute_error = p.logarithm ? 4 * kEpsilon : kEpsilon / 16,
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

TEST_CASE("group normalisation matches the reference, also far from zero") {
  for_random_cases(200, [](Random& random) {
    const int64_t groups = random.extent(random.pick({4, 70}));
    const int64_t channels = groups * random.pick({1, 1, 2, 3, 8});
    const dnn::GroupNormProblem p{
        .batch = random.pick({1, 1, 2, 7}),
        .channels = channels,
        .pixels = 7 + random.extent(random.one_in(2) ? 40 : 40000 / channels),
        .groups = groups,
        .epsilon = 1e-5F,
        .is_channels_last = !random.one_in(3),
        .activation = random_activation(random)};
    const Tensor x = random.floats({p.batch * p.channels * p.pixels});
    const float offset = random.pick({0.0F, 100.0F});
    for (float& value : x.elements<float>()) value += offset;
    const Tensor residual = random.one_in(2) ? Tensor() : random.floats(x.shape());
    KernelCase test_case{.inputs = {with_special_values(random, x), random.floats({channels}),
                                    random.floats({channels}), residual},
                         .output_extent = x.size(),
                         .absolute_error = 16 * kEpsilon * (1 + offset),
                         .is_for_cpu_only = true};
    if (random.one_in(2)) test_case.overwritten_input = residual && random.one_in(2) ? 3 : 0;
    check_against_reference(random, test_case,
                            [&](const Kernels& k, int) { return k.group_norm(p); });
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
        .absolute_error = 4 * kEpsilon,
        .may_fall_back = p.split.inner == 1};
    check_against_reference(random, test_case,
                            [&](const Kernels& k, int) { return k.resample(p); });
  });
}

TEST_CASE("running sums and products match the reference") {
  for_random_cases(150, [](Random& random) {
    const dnn::CumSumProblem p{random.pick({DType::f32, DType::f64, DType::i32, DType::i64}),
                               random_split(random), random.one_in(2), random.one_in(2),
                               random.one_in(3)};
    const KernelCase test_case{
        .inputs = {random_whole_numbers(random, {p.dtype, {size_of(p.split)}}, -9, 9)},
        .output_extent = size_of(p.split),
        .output_type = p.dtype,
        .is_for_cpu_only = p.multiplies};
    check_against_reference(random, test_case, [&](const Kernels& k, int) { return k.cumsum(p); });
  });
}

/// With many ties or few and, in floats, some NaNs, infinities and negative zeros.
Tensor random_scores(Random& random, const AxisSplit& split) {
  using enum DType;
  const DType dtype = random.pick({f32, f32, f32, f16, bf16, f64, i8, u8, i16, u16, u32, i64, u64});
  const int64_t bound = random.pick({2, 30000});
  Tensor x = random_whole_numbers(random, {dtype, {size_of(split)}}, -bound, bound);
  if (!is_float(dtype)) return x;
  visit_dtype(dtype, [&]<class T>() {
    if constexpr (is_float(dtype_of<T>)) {
      for (int64_t left = random.pick({0, 4, 40}); left > 0; --left) {
        x.elements<T>()[random.between(0, x.size() - 1)] =
            T(random.pick({NAN, -NAN, INFINITY, -INFINITY, -0.0F}));
      }
    }
  });
  return x;
}

TEST_CASE("the indices of extremes match the reference") {
  for_random_cases(150, [](Random& random) {
    const AxisSplit split = random_split(random);
    const Tensor x = random_scores(random, split);
    const dnn::ArgExtremeProblem p{x.dtype(), split, random.one_in(2), random.one_in(2),
                                   random.one_in(2)};
    const KernelCase test_case{
        .inputs = {x}, .output_extent = split.outer * split.inner, .output_type = DType::i64};
    check_against_reference(random, test_case,
                            [&](const Kernels& k, int) { return k.arg_extreme(p); });
  });
}

TEST_CASE("selecting and sorting match the reference") {
  for_random_cases(150, [](Random& random) {
    const AxisSplit split = random_split(random);
    const Tensor x = random_scores(random, split);
    const int64_t count =
        random.one_in(3)
            ? split.length
            : random.between(1, std::min<int64_t>(split.length, random.pick({5, 70, 900})));
    const dnn::TopKProblem p{x.dtype(), split, count, random.one_in(2), random.one_in(2)};
    const TensorType values{x.dtype(), {split.outer * count * split.inner}};
    const size_t output = random.one_in(3) ? 0 : 1;
    const KernelCase test_case{.inputs = {x},
                               .output_extent = values.shape[0],
                               .output_type = output == 0 ? values.dtype : DType::i64};
    check_against_reference(random, test_case, [&](const Kernels& k, int threads) {
      return only_output(k.top_k(p, threads), output, values.bytes());
    });
  });
}

}  // namespace
}  // namespace wrenlite::test
