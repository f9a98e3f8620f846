// Kernels that select elements, and so size their own outputs.

#include <algorithm>
#include <catch2/catch.hpp>

#include "dnn/core/image_kernels.h"
#include "dnn/core/indexing.h"
#include "dnn/core/math_kernels.h"
#include "dnn/cpu/sampling/lazy_sort.h"
#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

using dnn::Kernels;

/// Gives a kernel one int64 output of `extent` elements: its output 1, of `fixed` elements, if it
/// has one, then its dynamic outputs 0 and 2, each after its size.
dnn::Kernel with_joined_outputs(dnn::Kernel kernel, int64_t extent, int64_t fixed = 0) {
  kernel.run = [=, run = kernel.run](dnn::Frame frame) {
    const std::span joined(frame.out<int64_t>(0), extent);
    std::array<Tensor, 2> sized;
    const std::array<void*, 3> outputs = {sized.data(), joined.data(), &sized[1]};
    frame.outputs = outputs.data();
    run(frame);
    auto next = joined.begin() + fixed;
    for (const Tensor& output : sized) {
      if (!output) continue;
      REQUIRE(output.size() < joined.end() - next);
      *next++ = output.size();
      next = std::ranges::copy(output.to_ints(), next).out;
    }
  };
  return kernel;
}

KernelCase selection_case(std::vector<Tensor> inputs, int64_t extent) {
  return {.inputs = std::move(inputs),
          .output_extent = extent,
          .output_type = DType::i64,
          .is_for_cpu_only = true};
}

TEST_CASE("the places of set flags match the reference") {
  for_random_cases(300, [](Random& random) {
    Shape shape = Dims::filled(random.between(1, 3), 1);
    for (int64_t& extent : shape) extent = random.between(1, 5);
    shape[shape.rank() - 1] = random.between(0, random.pick({3, 300}));
    const Tensor mask({DType::boolean, shape});
    const int64_t rarity = random.pick({1, 2, 50});
    for (bool& flag : mask.elements<bool>()) flag = random.one_in(rarity);
    const int64_t extent = shape.rank() * mask.size() + 1;
    check_against_reference(random, selection_case({mask}, extent), [&](const Kernels& k, int) {
      return with_joined_outputs(k.nonzero({shape}), extent);
    });
  });
}

TEST_CASE("distinct slices match the reference") {
  for_random_cases(200, [](Random& random) {
    const dnn::UniqueProblem p{{random.pick({1, 1, 2}), random.extent(500), random.pick({1, 1, 3})},
                               random.one_in(2)};
    const int64_t bound = random.pick({1, 30, 1 << 30});
    const TensorType x{DType::i64, {p.split.outer, p.split.length, p.split.inner}};
    const int64_t extent = 3 * p.split.length + 2;
    const KernelCase test_case =
        selection_case({random_whole_numbers(random, x, -bound, bound)}, extent);
    check_against_reference(random, test_case, [&](const Kernels& k, int) {
      return with_joined_outputs(k.math().unique(p), extent, p.split.length);
    });
  });
}

TEST_CASE("suppression matches the reference, also where scores tie and overlaps meet the limit") {
  for_random_cases(200, [](Random& random) {
    const dnn::ScoredNmsProblem p{random.between(1, 2), random.pick({1, 3, 30}), random.extent(200),
                                  random.one_in(2)};
    const auto whole = [&](const Shape& shape, int64_t most) {
      return with_special_values(random,
                                 random_whole_numbers(random, {DType::f32, shape}, -1, most));
    };
    const int64_t extent = 3 * p.images * p.classes * p.boxes + 1;
    const KernelCase test_case =
        selection_case({whole({p.images, p.boxes, 4}, random.pick({4, 40})),
                        whole({p.images, p.classes, p.boxes}, random.pick({3, 1000})),
                        Tensor::scalar(random.pick<int64_t>({-1, 0, 5, INT64_MAX, INT64_MAX})),
                        Tensor::scalar(random.pick({0.0F, 0.25F, 0.5F, 1.0F / 3})),
                        random.one_in(2) ? Tensor::scalar(1.0F) : Tensor()},
                       extent);
    check_against_reference(random, test_case, [&](const Kernels& k, int threads) {
      return with_joined_outputs(k.image().scored_nms(p, threads), extent);
    });
  });
}

TEST_CASE("a lazy sort orders what is asked for, even if its pivots are the worst") {
  // With equal values, every partition takes only the pivot off.
  for (const int64_t modulus : {1, 7, 1 << 30}) {
    Random random(modulus);
    std::vector<int64_t> values(5000);
    for (int64_t& value : values) value = random.between(0, modulus - 1);
    std::vector<int64_t> expected = values;
    std::ranges::sort(expected);
    dnn::cpu::LazySort order{std::span(values)};
    for (const int64_t count : {1, 2, 100, 4999, 5000}) {
      order.sort_first(count);
      REQUIRE(std::equal(values.begin(), values.begin() + count, expected.begin()));
    }
  }
}

}  // namespace
}  // namespace wrenlite::test
