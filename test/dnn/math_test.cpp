#include <catch2/catch.hpp>
#include <random>

#include "dnn/core/math_kernels.h"
#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

using dnn::Kernels;

TEST_CASE("Fourier transforms match the reference") {
  for_random_cases(200, [](Random& random) {
    dnn::FourierProblem p{random.between(1, 30), 1, random.one_in(2)};
    for (int64_t factors = random.between(1, 4); factors > 0; --factors)
      p.length *= random.pick({2, 3, 4, 5, 7});
    const TensorType x{DType::f64, {p.rows, p.length, 2}};
    const KernelCase test_case{.inputs = {random_whole_numbers(random, x, -9, 9)},
                               .output_extent = x.shape.product(),
                               .output_type = DType::f64,
                               .absolute_error = 1e-10F,
                               .is_for_cpu_only = true};
    check_against_reference(random, test_case, [&](const Kernels& k, int threads) {
      return k.math().fourier(p, threads);
    });
  });
}

TEST_CASE("the Mersenne Twister gives the upper bits of the standard one's numbers") {
  for (const uint64_t seed : {uint64_t{0}, uint64_t{5489}, UINT64_MAX}) {
    dnn::MersenneTwister ours(seed);
    std::mt19937_64 standard(seed);
    for (int i = 0; i < 1000; ++i)
      REQUIRE(ours.uniform() == static_cast<float>(standard() >> 40) * 0x1p-24F);
  }
}

TEST_CASE("normal numbers match the reference") {
  for_random_cases(20, [](Random& random) {
    const int64_t seed = random.between(0, 1000);
    const KernelCase test_case{.output_extent = random.extent(2000),
                               .absolute_error = 16 * kEpsilon,
                               .is_for_cpu_only = true};
    check_against_reference(random, test_case, [&](const Kernels& k, int) {
      return k.math().random(
          {test_case.output_extent, true, std::make_shared<dnn::MersenneTwister>(seed)});
    });
  });
}

}  // namespace
}  // namespace wrenlite::test
