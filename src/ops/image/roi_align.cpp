#include "ops/image/roi_align.h"

#include <algorithm>
#include <cmath>

#include "dnn/core/budget.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

using enum RoiAlign::Input;

// Per bin and axis. Regions come from data, and must not be able to make a run endless.
constexpr int64_t kMaxSamples = 4096;

struct Tap {
  int64_t pixel = 0;
  float weight = 0;
};

/// One axis of one region.
class Sampling {
 public:
  Sampling(const RoiAlign& op, const float* region, bool is_vertical, int64_t extent)
      : extends_edge_(op.extends_edge), extent_(extent) {
    const int side = is_vertical ? 1 : 0;
    start_ = region[side] * op.scale - op.offset;
    const float size = region[side + 2] * op.scale - op.offset - start_;
    bin_ = std::max(size, op.least_size.value_or(size)) / (is_vertical ? op.height : op.width);
    samples_ = is_vertical ? op.vertical_samples : op.horizontal_samples;
    if (samples_ > 0 || !(bin_ > 0)) return;
    require(bin_ <= kMaxSamples, "a region of {} pixels is too large", size);
    samples_ = static_cast<int64_t>(std::ceil(bin_));
  }

  int64_t samples() const { return samples_; }

  std::array<Tap, 2> taps(int64_t bin, int64_t sample) const {
    float position = start_ + bin * bin_ + (sample + 0.5F) * bin_ / samples_;
    if (!(position >= -1 && position <= extent_)) return {};
    if (extends_edge_) position = std::clamp<float>(position, 0, extent_ - 1);
    const auto low = static_cast<int64_t>(std::floor(position));
    const auto tap = [&](int64_t pixel, float weight) {
      return pixel >= 0 && pixel < extent_ ? Tap{pixel, weight} : Tap{};
    };
    return {tap(low, 1 - (position - low)), tap(low + 1, position - low)};
  }

 private:
  bool extends_edge_;
  int64_t extent_;
  float start_;
  float bin_;
  int64_t samples_;
};

/// Folds one sample of every channel into `y`.
void add_sample(RoiAlign::Pooling pooling, const float* image, const Shape& shape,
                const std::array<Tap, 2>& rows, const std::array<Tap, 2>& columns, float* y) {
  std::array<const float*, 4> pixels;
  std::array<float, 4> weights;
  for (int i = 0; i < 4; ++i) {
    pixels[i] = image + (rows[i / 2].pixel * shape[3] + columns[i % 2].pixel) * shape[1];
    weights[i] = rows[i / 2].weight * columns[i % 2].weight;
  }
  for (int64_t c = 0; c < shape[1]; ++c) {
    const float a = weights[0] * pixels[0][c];
    const float b = weights[1] * pixels[1][c];
    const float d = weights[2] * pixels[2][c];
    const float e = weights[3] * pixels[3][c];
    switch (pooling) {
      case RoiAlign::Pooling::average: y[c] += a + b + d + e; break;
      case RoiAlign::Pooling::max: y[c] = std::max(y[c], a + b + d + e); break;
      case RoiAlign::Pooling::max_of_terms: y[c] = std::max({y[c], a, b, d, e}); break;
    }
  }
}

void pool_region(const RoiAlign& op, const float* image, const Shape& shape, const float* region,
                 float* y) {
  const Sampling rows(op, region, true, shape[2]);
  const Sampling columns(op, region, false, shape[3]);
  const int64_t samples = rows.samples() * columns.samples();
  const bool averages = op.pooling == RoiAlign::Pooling::average;
  for (int64_t bin = 0; bin < op.height * op.width; ++bin, y += shape[1]) {
    std::fill_n(y, shape[1], averages || samples == 0 ? 0 : -HUGE_VALF);
    for (int64_t i = 0; i < samples; ++i) {
      if (i % kMaxSamples == 0) checkpoint();
      add_sample(op.pooling, image, shape, rows.taps(bin / op.width, i / columns.samples()),
                 columns.taps(bin % op.width, i % columns.samples()), y);
    }
    for (int64_t c = 0; averages && samples > 0 && c < shape[1]; ++c) y[c] /= samples;
  }
}

}  // namespace

std::vector<Var> RoiAlign::expand(const ExpandContext& context) const {
  if (context.input(kImages).dtype() == DType::i64) return widen_half_floats(context, *this);
  return {context.builder().add(*this, {context.input(kX), context.input(kRegions),
                                        cast(context.input(kImages), DType::i64)})};
}

void RoiAlign::infer(InferContext& context) const {
  const Shape x = context.input(kX, DType::f32).shape;
  const Shape regions = context.input(kRegions, DType::f32).shape;
  const Shape images = context.input(kImages).shape;
  require(x.rank() == 4 && x[2] > 0 && x[3] > 0, "the input {} is not a batch of images", x);
  require(images.rank() == 1 && regions == Shape{images[0], 4},
          "the regions {} do not suit their images' indices {}", regions, images);
  for (const int64_t samples : {vertical_samples, horizontal_samples}) {
    require(samples >= 0 && samples <= kMaxSamples, "{} samples are not from 0 to {}", samples,
            kMaxSamples);
  }
  context.set_output(0, {DType::f32, {regions[0], x[1], height, width}});
}

void RoiAlign::layout(LayoutContext& context) const {
  context.accept(kX, LayoutRule::dense(channels_last(4)));
  context.produce(0, LayoutRule::dense(channels_last(4)));
}

dnn::Kernel RoiAlign::bind(const BindContext& context) const {
  return {[op = *this, x = context.input(kX).shape,
           regions = context.output(0).shape[0]](const dnn::Frame& frame) {
    for (int64_t r = 0; r < regions; ++r) {
      const int64_t image = frame.in<int64_t>(kImages)[r];
      require(image >= 0 && image < x[0], "image {} is outside a batch of {}", image, x[0]);
      pool_region(op, frame.in<float>(kX) + image * x[1] * x[2] * x[3], x,
                  frame.in<float>(kRegions) + 4 * r,
                  frame.out<float>(0) + r * op.height * op.width * x[1]);
    }
  }};
}

}  // namespace wrenlite::ops
