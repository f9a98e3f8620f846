#include <catch2/catch.hpp>
#include <cmath>

#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

using dnn::Kernels;

dnn::WindowAxis axis_over(Random& random, int64_t input, int64_t kernel, int64_t stride) {
  const int64_t pad_begin = random.between(0, kernel - 1);
  const int64_t pad_end = std::max(random.between(0, kernel - 1), kernel - input - pad_begin);
  return {input,  (input + pad_begin + pad_end - kernel) / stride + 1, kernel, stride, 1, pad_begin,
          pad_end};
}

TEST_CASE("chains of convolutions over bands match the reference") {
  for_random_cases(80, [](Random& random) {
    dnn::ConvChainProblem p;
    dnn::ConvProblem layer{.batch = random.between(1, 2), .out_channels = random.extent(4)};
    layer.y_pitch = layer.out_channels + random.between(0, 2);
    layer.window.height.output = random.between(1, 40);
    // Wide lines make the bands short.
    layer.window.width.output = random.between(1, 200);
    KernelCase test_case{
        .inputs = {random.floats({layer.batch * layer.window.output_pixels() * layer.y_pitch}), {}},
        .absolute_error = 64 * kEpsilon,
        .is_for_cpu_only = true};

    for (int64_t n = random.between(2, 5); n > 0; --n) {
      const bool is_depthwise = random.one_in(2);
      const int64_t kernel = is_depthwise || p.layers.empty() ? random.pick({3, 5}) : 1;
      const int64_t stride = random.pick({1, 1, 2});
      layer.window = {.height = axis_over(random, layer.window.height.output, kernel, stride),
                      .width = axis_over(random, layer.window.width.output, kernel, stride)};
      layer.in_channels = layer.out_channels;
      layer.x_pitch = layer.y_pitch;
      layer.groups = is_depthwise ? layer.in_channels : 1;
      layer.y_pitch = layer.out_channels = is_depthwise ? layer.in_channels : random.extent(48);
      layer.activation = random_activation(random);
      const int64_t terms = layer.group_inputs() * kernel * kernel;
      layer.constant_weights =
          random.floats({layer.out_channels * terms}, 1 / std::sqrt(static_cast<float>(terms)));
      test_case.inputs.push_back(layer.constant_weights);
      test_case.inputs.push_back(random.one_in(3) ? Tensor() : random.floats({layer.out_channels}));
      p.layers.push_back(layer);
    }
    dnn::ConvProblem& last = p.layers.back();
    last.residual_pitch = last.y_pitch += random.between(0, 2);
    test_case.output_extent =
        (last.batch * last.window.output_pixels() - 1) * last.y_pitch + last.out_channels;
    if (random.one_in(2)) test_case.inputs[1] = random.floats({test_case.output_extent});
    if (test_case.inputs[1] && random.one_in(2)) test_case.overwritten_input = 1;

    const auto make = [&](const Kernels& k, int threads) { return k.conv_chain(p, threads); };
    CHECK(check_against_reference(random, test_case, make) == "bands");
  });
}

TEST_CASE("chains of element-wise functions match the reference exactly") {
  for_random_cases(300, [](Random& random) {
    using enum dnn::BinaryFunction;
    const Shape shape = {random.between(1, 3), random.extent(random.pick({9, 90})),
                         random.extent(random.pick({40, 40, 3000}))};
    dnn::ElementwiseChainProblem p{.y = random_layout(random, shape, row_major(3))};
    KernelCase test_case{.output_extent = extent_of(p.y)};
    for (int64_t n = random.between(1, 3); n > 0; --n) {
      Shape own = shape;
      if (random.one_in(3)) own[random.between(0, 2)] = 1;
      p.inputs.push_back(random.one_in(2) ? p.y
                                          : random_layout(random, own, random.permutation(3)));
      test_case.inputs.push_back(
          with_special_values(random, random.floats({extent_of(p.inputs.back())})));
    }
    if (p.inputs.back().same_addresses(p.y)) test_case.overwritten_input = p.inputs.size() - 1;
    for (int64_t n = random.between(1, 5); n > 0; --n) {
      dnn::ChainStep step{.activation = {dnn::UnaryFunction::abs},
                          .scalar = random.uniform(-2, 2),
                          .other_comes_first = random.one_in(2)};
      if (!random.one_in(4)) step.function = random.pick({add, sub, mul, prelu});
      if (!random.one_in(3)) step.input = random.between(0, std::ssize(p.inputs) - 1);
      p.steps.push_back(step);
    }
    check_against_reference(random, test_case,
                            [&](const Kernels& k, int) { return k.elementwise_chain(p); });
  });
}

}  // namespace
}  // namespace wrenlite::test
