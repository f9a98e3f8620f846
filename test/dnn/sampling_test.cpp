#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>

#include "dnn/core/image_kernels.h"
#include "test/dnn/kernel_check.h"
#include "test/dnn/random_window.h"

namespace wrenlite::test {
namespace {

using dnn::Kernels;

/// Windows that slide evenly, as Resize makes them, or that jump about.
dnn::AxisTaps random_taps(Random& random, int64_t most, bool blends) {
  dnn::AxisTaps axis{random.extent(most), random.extent(most)};
  const int64_t taps = blends ? random.pick({1, 2, 2, 4, 6}) : 1;
  const bool jumps = random.one_in(5);
  axis.indices = Tensor({DType::i64, {axis.output, taps}});
  for (int64_t i = 0; int64_t & index : axis.indices.elements<int64_t>()) {
    const int64_t sliding = i / taps * axis.input / axis.output + i % taps - taps / 2;
    index =
        jumps ? random.between(0, axis.input - 1) : std::clamp<int64_t>(sliding, 0, axis.input - 1);
    ++i;
  }
  if (blends) axis.weights = random.floats(axis.indices.shape(), 1.0F / static_cast<float>(taps));
  return axis;
}

TEST_CASE("resizing matches the reference") {
  for_random_cases(600, [](Random& random) {
    const bool blends = !random.one_in(3);
    dnn::ResizeProblem p{.images = random.between(1, 3),
                         .channels = random.pick<int64_t>({1, 1, 2, 3, 7, 8, 21, 70})};
    p.columns = random_taps(random, p.channels > 7 ? 24 : random.pick({9, 40, 300}), blends);
    if (!random.one_in(4)) p.rows = random_taps(random, random.pick({5, 50}), blends);
    if (!blends) p.dtype = random.pick({DType::f32, DType::u8, DType::f16, DType::i64});
    if (blends && p.rows.indices && random.one_in(3)) p.dtype = DType::u8;
    const DType result = blends ? DType::f32 : p.dtype;
    const bool is_wide = p.channels * element_bytes(result) >= dnn::ResizeProblem::kWidePixelBytes;
    p.y_pitch = is_wide ? random_pitch(random, p.channels) : p.channels;
    const TensorType x{p.dtype, {p.images, p.rows.input, p.columns.input, p.channels}};
    const KernelCase test_case{
        .inputs = {random_whole_numbers(random, x, 0, 255)},
        .output_extent =
            image_extent(p.images * p.rows.output * p.columns.output, p.y_pitch, p.channels),
        .output_type = result,
        .absolute_error = blends ? 4 * 255 * kEpsilon : 0};
    check_against_reference(random, test_case, [&](const Kernels& k, int threads) {
      return k.image().resize(p, threads);
    });
  });
}

TEST_CASE("grid sampling matches the reference, also at ties and points that are not finite") {
  for_random_cases(500, [](Random& random) {
    using Grid = dnn::GridSampling;
    using enum dnn::Interpolation;
    using enum Grid::Coordinates;
    using enum Grid::Border;
    const Grid grid{random.pick({nearest, linear, cubic}), random.pick({edges, corners, pixels}),
                    random.pick({zeros, edge, reflect})};
    const int64_t axes = random.pick({1, 2, 2, 3});
    dnn::SampleProblem p{.x = {random.between(1, 3), random.pick<int64_t>({1, 1, 3, 16, 37})},
                         .points = random.extent(70),
                         .sampling = grid};
    for (int64_t axis = 0; axis < axes; ++axis) p.x.push_back(random.between(1, 7));
    p.sets = p.x[0];
    Tensor points = random.floats({p.sets, p.points, axes}, grid.coordinates == pixels ? 9 : 3);
    Tensor x = random.floats(p.x);
    if (random.one_in(2)) {
      // Eighths have exact weights, so the same taps have none.
      for (float& position : points.elements<float>()) position = std::round(position * 8) / 8;
      x = with_special_values(random, x);
    }
    const KernelCase test_case{.inputs = {x, with_special_values(random, points)},
                               .output_extent = p.sets * p.points * p.x[1],
                               .absolute_error = grid.interpolation == nearest ? 0 : 32 * kEpsilon,
                               .is_for_cpu_only = true};
    check_against_reference(random, test_case,
                            [&](const Kernels& k, int) { return k.image().sample(p); });
  });
}

TEST_CASE("the averages of regions match the reference") {
  for_random_cases(300, [](Random& random) {
    const Shape x = {random.between(1, 2), random.extent(70), random.between(1, 12),
                     random.between(1, 12)};
    dnn::RoiAlignProblem p{
        .regions = {x, random.between(1, 5), {random.between(1, 4), random.between(1, 4)}, 0.5F},
        .samples = {random.between(0, 3), random.between(0, 3)},
        .offset = random.pick({0.0F, 0.5F}),
        .extends_edge = random.one_in(2)};
    if (random.one_in(2)) p.least_size = 1;
    const Tensor regions({DType::f32, {p.regions.count, 4}});
    for (float& side : regions.elements<float>()) side = random.uniform(-4, 28);
    const KernelCase test_case{
        .inputs = {random.floats(x), regions,
                   random_whole_numbers(random, {DType::i64, {p.regions.count}}, 0, x[0] - 1)},
        .output_extent = p.regions.count * p.regions.bins[0] * p.regions.bins[1] * x[1],
        .absolute_error = 16 * kEpsilon,
        .is_for_cpu_only = true};
    check_against_reference(random, test_case, [&](const Kernels& k, int threads) {
      return k.image().roi_align(p, threads);
    });
  });
}

TEST_CASE("the indices of pooled maxima match the reference") {
  for_random_cases(300, [](Random& random) {
    const dnn::MaxPoolIndicesProblem p{DType::f32, random.between(1, 40), random_window(random)};
    const TensorType x{DType::f32, {p.planes, p.window.input_pixels()}};
    const KernelCase test_case{
        .inputs = {with_special_values(random, random_whole_numbers(random, x, -3, 3))},
        .output_extent = p.planes * p.window.output_pixels(),
        .output_type = DType::i64,
        .is_for_cpu_only = true,
        .may_fall_back = p.window.width.kernel > p.window.width.input};
    check_against_reference(random, test_case, [&](const Kernels& k, int threads) {
      return k.image().max_pool_indices(p, threads);
    });
  });
}

TEST_CASE("sums of long, overlapping frames match the reference") {
  for_random_cases(20, [](Random& random) {
    const dnn::SumPatchesProblem p{
        2, {.width = axis_for(random, random.between(1, 100), random.between(16, 70), 17, 1)}};
    const TensorType patches{DType::f32, {p.planes, p.window.taps(), p.window.output_pixels()}};
    const KernelCase test_case{.inputs = {random_whole_numbers(random, patches, -99, 99)},
                               .output_extent = p.planes * p.window.input_pixels(),
                               .is_for_cpu_only = true};
    check_against_reference(random, test_case,
                            [&](const Kernels& k, int) { return k.image().sum_patches(p); });
  });
}

TEST_CASE("sums of patches match the reference exactly") {
  for_random_cases(300, [](Random& random) {
    const dnn::SumPatchesProblem p{random.between(1, 9), random_window(random)};
    const KernelCase test_case{
        .inputs = {random.floats({p.planes, p.window.taps(), p.window.output_pixels()})},
        .output_extent = p.planes * p.window.input_pixels(),
        .is_for_cpu_only = true};
    check_against_reference(random, test_case,
                            [&](const Kernels& k, int) { return k.image().sum_patches(p); });
  });
}

}  // namespace
}  // namespace wrenlite::test
