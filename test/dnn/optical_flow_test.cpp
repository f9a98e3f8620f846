#include <catch2/catch.hpp>
#include <cmath>

#include "dnn/core/arithmetic.h"
#include "dnn/core/image_kernels.h"
#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

/// Waves of many lengths, which drift and turn a little from frame to frame.
Tensor drifting_waves(Random& random, const dnn::OpticalFlowProblem& p) {
  struct Wave {
    float across;
    float down;
  };
  std::array<Wave, 12> waves{};
  for (float frequency = 0.06F; Wave & wave : waves) {
    const float angle = random.uniform(0, 6.28F);
    wave = {frequency * std::cos(angle), frequency * std::sin(angle)};
    frequency *= 1.25F;
  }
  const float drift = random.uniform(-2, 2);
  const float turn = random.uniform(-0.01F, 0.01F);
  Tensor frames({DType::u8, {p.clips, p.frames, p.height, p.width, 4}});
  uint8_t* bytes = frames.elements<uint8_t>().data();
  for (int64_t pixel = 0; pixel < frames.size() / 4; ++pixel) {
    const int64_t row = pixel / p.width % p.height;
    const int64_t frame = pixel / p.width / p.height;
    const auto [x, y, t] = std::array{float(pixel % p.width), float(row), float(frame)};
    float value = 128;
    for (const auto [across, down] : waves)
      value += 9 * std::sin(across * (x + t * (drift + turn * y)) + down * (y - t * turn * x));
    for (int channel = 0; channel < 4; ++channel)
      *bytes++ = static_cast<uint8_t>(value + 3.3F * static_cast<float>(channel));
  }
  return frames;
}

TEST_CASE("optical flow matches the reference") {
  for_random_cases(12, [](Random& random) {
    using enum dnn::FlowEffort;
    const dnn::OpticalFlowProblem p{random.between(1, 2), random.between(2, 3), random.extent(70),
                                    random.extent(150), random.pick({low, medium, high})};
    const KernelCase test_case{.inputs = {drifting_waves(random, p)},
                               .output_extent = p.clips * (p.frames - 1) * ceil_div(p.height, 4) *
                                                ceil_div(p.width, 4) * 2,
                               .output_type = DType::i16,
                               .absolute_error = 1};
    check_against_reference(random, test_case, [&](const dnn::Kernels& k, int threads) {
      return k.image().optical_flow(p, threads);
    });
  });
}

}  // namespace
}  // namespace wrenlite::test
