#include "dnn/core/weight_only.h"

#include <bit>
#include <catch2/catch.hpp>
#include <cmath>

#include "dnn/core/quantized_kernels.h"
#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

using dnn::CodedMatrix;

template <class T>
Tensor random_integers(Random& random, const Shape& shape, int64_t most) {
  Tensor tensor({dtype_of<T>, shape});
  for (T& element : tensor.elements<T>()) element = static_cast<T>(random.between(0, most));
  return tensor;
}

void add_prologue(Random& random, dnn::WeightOnlyProblem& p, KernelCase& test_case) {
  using enum dnn::WeightOnlyProblem::Prologue;
  p.quantizes_a = test_case.is_for_cpu_only = true;
  p.prologue = random.pick({none, none, gate, normalize});
  p.gate_pitch = p.prologue == gate ? p.b.depth + 3 : 0;
  test_case.inputs.push_back(random.floats({(p.rows - 1) * p.gate_pitch + p.b.depth}));
  const std::span<float> a = test_case.inputs[0].elements<float>();
  if (p.prologue == normalize) {
    // The norm is then exactly 4, so that no table rounds an element the other way.
    for (float& value : a) value = value < 0 ? -3 : 3;
    p.epsilon = 7;
  } else if (random.one_in(4)) {
    std::fill_n(a.begin(), dnn::InputBlock::kSize, 0);
    a.back() = random.pick({NAN, INFINITY, 1.0F});
  }
}

/// All of them fit bfloat16, or all but the last.
void make_scales_constant(Random& random, dnn::WeightOnlyProblem& p, const Tensor& scales) {
  p.constant_scales = scales;
  for (float& scale : scales.elements<float>().first(scales.size() - random.between(0, 1)))
    scale = std::bit_cast<float>(std::bit_cast<uint32_t>(scale) & 0xffff0000);
}

/// What pads the codes to whole words and strips is random too, and must not count.
void check_product(Random& random, int64_t rows, int64_t depth, int64_t columns,
                   bool quantizes_a = false) {
  CodedMatrix b{random.pick({4, 8}), depth, columns};
  b.block_size = b.codes_per_word() * random.pick<int64_t>({1, 3, 4, 16, 50, depth});
  if (quantizes_a)
    b = {4, depth, columns, dnn::InputBlock::kSize * random.pick<int64_t>({1, 2, 3})};
  const auto pitch = [&](int64_t length) { return length + random.pick({0, 0, 5}); };
  const bool has_residual = random.one_in(2);
  const bool is_in_place = has_residual && random.one_in(2);
  dnn::WeightOnlyProblem p{b, random.one_in(3), rows, pitch(depth), pitch(columns)};
  p.residual_pitch = is_in_place ? p.y_pitch : pitch(columns);
  p.activation = random_activation(random);

  const auto extent = [&](int64_t step, int64_t length) { return (rows - 1) * step + length; };
  const int64_t levels = int64_t{1} << b.bits;
  const Shape blocks = {b.strips(), b.blocks(), CodedMatrix::kStrip};
  Tensor zero_points;
  if (p.has_real_zero_points) {
    zero_points = random.floats(blocks, static_cast<float>(levels));
  } else if (random.one_in(2)) {
    zero_points = random_integers<uint8_t>(random, blocks, levels - 1);
  }
  KernelCase test_case{
      .inputs = {random.floats({extent(p.a_pitch, depth)}),
                 random_integers<uint32_t>(random, {b.strips(), b.words(), CodedMatrix::kStrip},
                                           UINT32_MAX),
                 random.one_in(2) ? random.floats({columns}) : Tensor(),
                 has_residual ? random.floats({extent(p.residual_pitch, columns)}) : Tensor(),
                 random.floats(blocks, 0.5F / static_cast<float>(levels)), zero_points},
      .output_extent = extent(p.y_pitch, columns),
      .absolute_error = kEpsilon * static_cast<float>(depth + 8)};
  if (quantizes_a) add_prologue(random, p, test_case);
  if (quantizes_a && !random.one_in(3)) make_scales_constant(random, p, test_case.inputs[4]);
  if (is_in_place) test_case.overwritten_input = 3;
  const auto make = [&](const dnn::Kernels& kernels, int threads) {
    return kernels.quantized().weight_only_matmul(p, threads);
  };
  CHECK(check_against_reference(random, test_case, make) != "reference");
}

TEST_CASE("products with weights of 4 and 8 bits match the reference") {
  for_random_cases(400, [](Random& random) {
    const Dims sizes = {random.extent(random.pick({3, 30})), random.extent(150),
                        random.extent(150)};
    check_product(random, sizes[0], sizes[1], sizes[2]);
  });
}

TEST_CASE("products of 4-bit weights in int8 arithmetic match the reference") {
  for_random_cases(300, [](Random& random) {
    const int64_t rows = random.extent(random.pick({3, 30, 30, 400}));
    const int64_t depth = dnn::InputBlock::kSize * random.extent(random.pick({4, 20}));
    check_product(random, rows, depth, random.extent(150), true);
  });
}

TEST_CASE("weight-only products that are cut into blocks match the reference") {
  for_random_cases(40, [](Random& random) {
    Dims sizes = {random.extent(random.pick({3, 60})), random.extent(300), random.extent(140)};
    sizes[random.between(0, 2)] = random.between(500, 2500);
    check_product(random, sizes[0], sizes[1], sizes[2]);
  });
}

}  // namespace
}  // namespace wrenlite::test
