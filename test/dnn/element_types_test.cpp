// Element-wise kernels, casts and copies in every type.

#include <catch2/catch.hpp>
#include <cmath>
#include <map>

#include "dnn/core/indexing.h"
#include "dnn/core/quantized.h"
#include "dnn/core/quantized_kernels.h"
#include "dnn/cpu/isa.h"
#include "dnn/cpu/kernels.h"
#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

using dnn::BinaryFunction;
using dnn::Kernels;
using dnn::UnaryFunction;

template <class Enum>
std::vector<Enum> all_up_to(Enum last) {
  std::vector<Enum> values;
  for (int i = 0; i <= static_cast<int>(last); ++i) values.push_back(static_cast<Enum>(i));
  return values;
}

/// Short axes around one that is long enough for the vector loops, and at times for several blocks.
Shape shape_with_short_axes(Random& random) {
  Shape shape = Dims::filled(random.between(1, 4), 1);
  for (int64_t& extent : shape) extent = random.between(1, 4);
  shape[random.between(0, shape.rank() - 1)] = 16 + random.extent(random.pick({50, 300, 2500}));
  return shape;
}

Layout typed_layout(Random& random, DType dtype, Shape shape, bool may_broadcast) {
  const bool is_plain = random.one_in(2);
  for (int64_t& extent : shape)
    extent = may_broadcast && !is_plain && random.one_in(3) ? 1 : extent;
  Layout layout = is_plain ? Layout::dense({dtype, shape})
                           : random_layout(random, shape,
                                           random.one_in(3) ? random.permutation(shape.rank())
                                                            : row_major(shape.rank()));
  layout.dtype = dtype;
  return layout;
}

/// Small numbers, those around each power of two, and for floats also fractions and specials.
Tensor telling_values(Random& random, const Layout& layout) {
  const TensorType type{layout.dtype, {extent_of(layout)}};
  if (type.dtype == DType::boolean) return random_whole_numbers(random, type, 0, 1);
  const Tensor wide({is_float(type.dtype) ? DType::f64 : DType::i64, type.shape});
  const int64_t bits = random.pick({6, 31, 63, 63});
  for (int64_t i = 0; i < wide.size(); ++i) {
    const uint64_t power = uint64_t{1} << random.between(0, bits);
    // Between two float32 values, the half-way point is 2^-24 of a power of two above it.
    const uint64_t edge = power + (power >> 24) * random.between(0, 3) + random.between(-1, 1);
    const auto whole = static_cast<int64_t>(random.one_in(3)   ? random.between(-9, 70)
                                            : random.one_in(2) ? edge
                                                               : 0 - edge);
    if (!is_float(type.dtype)) {
      wide.elements<int64_t>()[i] = whole;
    } else if (random.one_in(16)) {
      wide.elements<double>()[i] = random.pick<double>({NAN, INFINITY, -INFINITY, 1e30, 1e-6});
    } else {
      wide.elements<double>()[i] = whole + random.pick({0.0, 0.0, 0.5, -0.3});
    }
  }
  Tensor tensor(type);
  dnn::copy_elements(Layout::dense(wide.type()), wide.data(), Layout::dense(type), tensor.data());
  return tensor;
}

/// Integers are compared byte by byte, since a double cannot hold them all.
KernelCase exact_case(std::vector<Tensor> inputs, const Layout& y, bool may_fall_back) {
  return {.inputs = std::move(inputs),
          .output_extent = extent_of(y) * (is_float(y.dtype) ? 1 : element_bytes(y.dtype)),
          .output_type = is_float(y.dtype) ? y.dtype : DType::u8,
          .is_for_cpu_only = true,
          .may_fall_back = may_fall_back};
}

/// The baseline of x86-64 cannot convert float16.
bool may_lack_loops(DType dtype) { return dtype == DType::f16; }

/// Functions of 16-bit floats are rounded to float32 first, which can change their last bit.
void allow_for_rounding(KernelCase& test_case, DType dtype) {
  if (dtype == DType::f64) test_case.relative_error = 1e-15F;
  if (dtype == DType::f16) test_case.relative_error = 0x1p-10F;
  if (dtype == DType::bf16) test_case.relative_error = 0x1p-7F;
  // As in float32, the tails of GELU and the like are good to an absolute error.
  if (dtype == DType::f16 || dtype == DType::bf16) test_case.absolute_error = 2 * kEpsilon;
}

TEST_CASE("functions of two operands match the reference in every type") {
  using enum BinaryFunction;
  for (const DType dtype : all_up_to(DType::boolean)) {
    for (const BinaryFunction function : all_up_to(less_equal)) {
      const bool is_inexact = is_float(dtype) && (function == pow || function == atan2);
      if (!accepts(function, dtype) || (is_inexact && dtype == DType::f32)) continue;
      CAPTURE(dtype, function);
      for_random_cases(6, [&](Random& random) {
        const Shape shape = shape_with_short_axes(random);
        dnn::BinaryProblem p{
            function, typed_layout(random, dtype, shape, true),
            typed_layout(random, dtype, shape, true),
            typed_layout(random, is_comparison(function) ? DType::boolean : dtype, shape, false)};
        const bool is_in_place = p.y.dtype == dtype && random.one_in(3);
        if (is_in_place) p.b = p.y;
        KernelCase test_case = exact_case(
            {telling_values(random, p.a), telling_values(random, p.b)}, p.y, may_lack_loops(dtype));
        if (is_in_place) test_case.overwritten_input = 1;
        if (is_inexact) allow_for_rounding(test_case, dtype);
        check_against_reference(random, test_case,
                                [&](const Kernels& k, int) { return k.binary(p); });
      });
    }
  }
}

TEST_CASE("functions of one operand match the reference in every type") {
  for (const DType dtype : all_up_to(DType::boolean)) {
    for (const UnaryFunction function : all_up_to(UnaryFunction::mish)) {
      if (!accepts(function, dtype) || dtype == DType::f32) continue;
      CAPTURE(dtype, function);
      const bool is_inexact = function > UnaryFunction::reciprocal;
      for_random_cases(is_inexact ? 2 : 5, [&](Random& random) {
        const Shape shape = shape_with_short_axes(random);
        const dnn::UnaryProblem p{{function, 0.25F, 0.5F},
                                  typed_layout(random, dtype, shape, false),
                                  typed_layout(random, dtype, shape, false)};
        KernelCase test_case =
            exact_case({telling_values(random, p.x)}, p.y, may_lack_loops(dtype));
        if (is_inexact) allow_for_rounding(test_case, dtype);
        check_against_reference(random, test_case,
                                [&](const Kernels& k, int) { return k.unary(p); });
      });
    }
  }
}

TEST_CASE("casts between all types match the reference") {
  for (const DType from : all_up_to(DType::boolean)) {
    for (const DType to : all_up_to(DType::boolean)) {
      CAPTURE(from, to);
      const bool is_rare =
          (from == DType::u64 && is_float(to)) || (is_float(from) && to == DType::u64);
      for_random_cases(6, [&](Random& random) {
        const Shape shape = shape_with_short_axes(random);
        const dnn::CopyProblem p{typed_layout(random, from, shape, true),
                                 typed_layout(random, to, shape, false)};
        Tensor x = telling_values(random, p.x);
        // Any byte other than 0 is true.
        if (from == DType::boolean && to != from)
          x = random_whole_numbers(random, {DType::u8, x.shape()}, -2, 2);
        const KernelCase test_case =
            exact_case({x}, p.y, is_rare || may_lack_loops(from) || may_lack_loops(to));
        check_against_reference(random, test_case,
                                [&](const Kernels& k, int) { return k.copy(p); });
      });
    }
  }
}

TEST_CASE("selection matches the reference for every element size") {
  for_random_cases(200, [](Random& random) {
    const DType dtype = random.pick({DType::u8, DType::i16, DType::f32, DType::i64});
    const Shape shape = shape_with_short_axes(random);
    const dnn::SelectProblem p{
        typed_layout(random, DType::boolean, shape, true), typed_layout(random, dtype, shape, true),
        typed_layout(random, dtype, shape, true), typed_layout(random, dtype, shape, false)};
    const KernelCase test_case =
        exact_case({telling_values(random, p.condition), telling_values(random, p.a),
                    telling_values(random, p.b)},
                   p.y, false);
    check_against_reference(random, test_case, [&](const Kernels& k, int) { return k.select(p); });
  });
}

TEST_CASE("quantising with scales along any axes gives the reference's bits") {
  for_random_cases(300, [](Random& random) {
    const bool quantizes = random.one_in(2);
    const DType dtype =
        random.pick({DType::i8, DType::u8, DType::i16, quantizes ? DType::u16 : DType::i32});
    const Shape shape = shape_with_short_axes(random);
    const dnn::QuantizeProblem p{typed_layout(random, quantizes ? DType::f32 : dtype, shape, false),
                                 typed_layout(random, DType::f32, shape, true),
                                 typed_layout(random, dtype, shape, true),
                                 typed_layout(random, quantizes ? dtype : DType::f32, shape, false),
                                 random.pick({dnn::Ties::to_even, dnn::Ties::away_from_zero})};
    const Tensor scales({DType::f32, {extent_of(p.scale)}});
    for (float& scale : scales.elements<float>()) scale = random.pick({1.0F, 2.0F, 0.3F, 37.1F});
    const KernelCase test_case = exact_case(
        {telling_values(random, p.x), scales, telling_values(random, p.zero_point)}, p.y, false);
    check_against_reference(random, test_case, [&](const Kernels& k, int) {
      return quantizes ? k.quantized().quantize(p) : k.quantized().dequantize(p);
    });
  });
}

TEST_CASE("the inner loop that transposes floats takes any extents and pitches") {
  for_random_cases(600, [](Random& random) {
    const auto extent = [&] { return random.one_in(2) ? random.between(1, 4) : random.extent(70); };
    const Shape shape = {extent(), extent()};
    const auto pitch = [&](int64_t least) { return least + random.pick({0, 0, 1, 2}); };
    const dnn::CopyProblem p{{{DType::f32, shape}, {pitch(shape[1]), 1}},
                             {{DType::f32, shape}, {1, pitch(shape[0])}}};
    const auto make = [&](const Kernels& k, int) -> dnn::Kernel {
      if (&k == dnn::runnable_cpu_kernels()[0]) return k.copy(p);
      return {[&](const dnn::Frame& frame) {
                static_cast<const dnn::cpu::TunedKernels&>(k).micro().transpose(
                    {frame.in<float>(0), p.x.strides[0]}, {frame.out<float>(0), p.y.strides[1]},
                    shape[0], shape[1]);
              },
              "transpose"};
    };
    check_against_reference(random, exact_case({random.floats({extent_of(p.x)})}, p.y, false),
                            make);
  });
}

/// The kernel, for an input whose first element lies `offset` bytes into its memory.
dnn::Kernel starting_at(dnn::Kernel kernel, int64_t offset) {
  kernel.run = [offset, run = kernel.run](dnn::Frame frame) {
    const void* const x = frame.in<std::byte>(0) + offset;
    frame.inputs = &x;
    run(frame);
  };
  return kernel;
}

TEST_CASE("copies with any order, steps, reversals and repeats match the reference") {
  std::map<std::string_view, int> algorithms;
  for_random_cases(2500, [&](Random& random) {
    const DType dtype = random.pick({DType::u8, DType::i16, DType::i32, DType::i64});
    Shape shape = Dims::filled(random.between(1, 6), 1);
    for (int64_t& extent : shape) extent = random.between(1, shape.rank() > 3 ? 3 : 9);
    for (int64_t n = random.between(0, 2); n > 0; --n)
      shape[random.between(0, shape.rank() - 1)] = random.extent(shape.rank() > 2 ? 70 : 300);
    if (random.one_in(20)) shape = {random.between(2, 4), random.between(3000, 9000)};
    const bool is_packed = !random.one_in(4);
    const AxisOrder order = random.permutation(shape.rank());
    dnn::CopyProblem p{random_layout(random, shape, order),
                       random_layout(random, shape, random.permutation(shape.rank()))};
    if (is_packed) p = {Layout::dense(p.x, order), Layout::dense(p.y, p.y.order())};
    p.x.dtype = p.y.dtype = dtype;

    const int64_t step = random.pick({1, 1, 1, 1, 2, 3});
    for (int64_t& stride : p.x.strides) stride *= random.one_in(8) ? 0 : step;
    const Tensor x =
        random_whole_numbers(random, {dtype, {extent_of(p.x)}}, -(1LL << 61), 1LL << 61);
    int64_t first = 0;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (!random.one_in(8)) continue;
      first += (shape[axis] - 1) * p.x.strides[axis] * element_bytes(dtype);
      p.x.strides[axis] *= -1;
    }
    const auto make = [&](const Kernels& k, int) { return starting_at(k.copy(p), first); };
    ++algorithms[check_against_reference(random, exact_case({x}, p.y, false), make)];
  });
  for (const std::string_view algorithm : {"vector", "shuffle", "transpose"})
    CHECK(algorithms[algorithm] > 50);
}

}  // namespace
}  // namespace wrenlite::test
