#include "ops/image/region_pool.h"

#include <algorithm>
#include <cmath>

#include "dnn/core/budget.h"
#include "ops/image/image_sampler.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

using enum RegionPool::Input;

constexpr int64_t kRegionSize = 5;
// Far above any real model. It bounds the work for one element of the result.
constexpr int64_t kMaxSamplesPerSide = 256;

/// One element of the result in every channel.
struct Bin {
  ImageView image;
  /// x0, y0, x1, y1
  const float* corners = nullptr;
  int64_t region = 0;
  int64_t row = 0;
  int64_t column = 0;
  std::span<float> result;
  /// As large as the result.
  std::span<float> scratch;
};

void infer_bins(InferContext& context, const Dims& bins) {
  const Shape x = context.input(kX, DType::f32).shape;
  const Shape regions = context.input(kRegions, DType::f32).shape;
  require(x.rank() == 4 && x[2] > 0 && x[3] > 0 && regions.rank() == 2 && regions[1] == kRegionSize,
          "expected images and regions {{R, 5}}, got {} and {}", x, regions);
  require(bins.rank() == 2, "{} is not a number of rows and of columns", bins);
  context.set_output(0, {DType::f32, {regions[0], x[1], bins[0], bins[1]}});
}

void lay_out_bins(LayoutContext& context) {
  context.accept(kX, LayoutRule::dense(channels_last(4)));
  context.produce(0, LayoutRule::dense(channels_last(4)));
}

dnn::Kernel for_each_bin(const BindContext& context,
                         const std::function<void(const Bin&, const dnn::Frame&)>& pool_bin) {
  const Shape x = context.input(kX).shape;
  const Shape y = context.output(0).shape;
  const int64_t channels = x[1];
  const auto run = [=](const dnn::Frame& frame) {
    const float* regions = frame.in<float>(kRegions);
    for (int64_t r = 0; r < y[0]; ++r) {
      const float image = regions[r * kRegionSize];
      require(image >= 0 && image < x[0], "region {} is in image {}, but there are {}", r, image,
              x[0]);
    }
    frame.pool->parallel_for(y[0], [&](int64_t r, int thread) {
      const float* region = regions + r * kRegionSize;
      const float* image =
          frame.in<float>(kX) + static_cast<int64_t>(region[0]) * x[2] * x[3] * channels;
      const std::span scratch(reinterpret_cast<float*>(frame.scratch) + thread * channels,
                              channels);
      for (int64_t i = 0; i < y[2] * y[3]; ++i) {
        checkpoint();
        const std::span result(frame.out<float>(0) + (r * y[2] * y[3] + i) * channels, channels);
        pool_bin(
            {{image, x[2], x[3], channels}, region + 1, r, i / y[3], i % y[3], result, scratch},
            frame);
      }
    });
  };
  return {.run = run, .scratch_bytes = context.threads() * channels * int64_t{sizeof(float)}};
}

/// The running maximum or average of some pixels. With none it is 0.
class Pooled {
 public:
  Pooled(std::span<float> result, bool average) : result_(result), average_(average) {
    std::fill(result.begin(), result.end(), 0);
  }

  void add(const float* pixel) {
    const bool is_first = count_++ == 0;
    for (float& value : result_) {
      value = average_ || is_first ? value + *pixel : std::max(value, *pixel);
      ++pixel;
    }
  }

  void finish() {
    if (!average_ || count_ == 0) return;
    for (float& value : result_) value /= count_;
  }

 private:
  std::span<float> result_;
  bool average_;
  int64_t count_ = 0;
};

/// The pixels of bin `index` of `count`, for a region that includes both of its ends.
dnn::IndexRange whole_pixels(float first, float last, int64_t index, int64_t count,
                             int64_t extent) {
  const float start = std::round(first);
  const float size = std::max(std::round(last) - start + 1, 1.0F) / count;
  const auto inside = [&](float position) {
    return position > 0 ? static_cast<int64_t>(std::min<double>(position, extent)) : 0;
  };
  return {inside(start + std::floor(index * size)), inside(start + std::ceil((index + 1) * size))};
}

/// Where one axis of a deformable bin is sampled.
struct Grid {
  float start = 0;
  float step = 0;
};

Grid deformed_grid(const DeformableRegionPool& op, const Bin& bin, int axis, float shift) {
  const float first = std::round(bin.corners[1 - axis]) * op.scale - 0.5F;
  const float last = (std::round(bin.corners[3 - axis]) + 1) * op.scale - 0.5F;
  const float length = std::max(last - first, 0.1F);
  const float size = length / op.bins[axis];
  const int64_t index = axis == 0 ? bin.row : bin.column;
  return {index * size + first + shift * op.shift_scale * length, size / op.samples_per_side};
}

void pool_deformed(const DeformableRegionPool& op, const Bin& bin, float shift_x, float shift_y) {
  const Grid rows = deformed_grid(op, bin, 0, shift_y);
  const Grid columns = deformed_grid(op, bin, 1, shift_x);
  Pooled pooled(bin.result, true);
  for (int64_t i = 0; i < op.samples_per_side; ++i) {
    checkpoint();
    for (int64_t j = 0; j < op.samples_per_side; ++j) {
      const float y = rows.start + i * rows.step;
      const float x = columns.start + j * columns.step;
      if (x < -0.5 || x > bin.image.width - 0.5 || y < -0.5 || y > bin.image.height - 0.5) continue;
      sample_pixel(bin.image, {.border = ImageBorder::replicate}, x, y, bin.scratch);
      pooled.add(bin.scratch.data());
    }
  }
  pooled.finish();
}

}  // namespace

void RegionPool::infer(InferContext& context) const { infer_bins(context, context.dims(kExtra)); }

void RegionPool::layout(LayoutContext& context) const { lay_out_bins(context); }

dnn::Kernel RegionPool::bind(const BindContext& context) const {
  return for_each_bin(
      context, [*this, bins = context.dims(kExtra)](const Bin& bin, const dnn::Frame&) {
        const float* at = bin.corners;
        const dnn::IndexRange rows =
            whole_pixels(at[1] * scale, at[3] * scale, bin.row, bins[0], bin.image.height);
        const dnn::IndexRange columns =
            whole_pixels(at[0] * scale, at[2] * scale, bin.column, bins[1], bin.image.width);
        Pooled pooled(bin.result, average);
        for (int64_t y = rows.begin; y < rows.end; ++y) {
          for (int64_t x = columns.begin; x < columns.end; ++x) pooled.add(bin.image.pixel(y, x));
        }
        pooled.finish();
      });
}

void DeformableRegionPool::infer(InferContext& context) const {
  infer_bins(context, bins);
  require(samples_per_side >= 1 && samples_per_side <= kMaxSamplesPerSide,
          "{} samples are not from 1 to {}", samples_per_side, kMaxSamplesPerSide);
  if (!context.has_input(kExtra)) return;
  const Shape shifts = context.input(kExtra, DType::f32).shape;
  require(shifts.rank() == 4 && shifts[0] == context.input(kRegions).shape[0] && shifts[1] > 0 &&
              shifts[1] % 2 == 0 && context.input(kX).shape[1] % (shifts[1] / 2) == 0 &&
              shifts[2] > 0 && shifts[2] == shifts[3],
          "the shifts {} do not suit the images and regions", shifts);
}

void DeformableRegionPool::layout(LayoutContext& context) const { lay_out_bins(context); }

dnn::Kernel DeformableRegionPool::bind(const BindContext& context) const {
  if (!context.has_input(kExtra)) {
    return for_each_bin(
        context, [*this](const Bin& bin, const dnn::Frame&) { pool_deformed(*this, bin, 0, 0); });
  }
  const int64_t classes = context.input(kExtra).shape[1] / 2;
  const int64_t parts = context.input(kExtra).shape[2];
  return for_each_bin(context, [*this, classes, parts](const Bin& bin, const dnn::Frame& frame) {
    // In float, as MegEngine has it: a bin that starts exactly on a part may fall to the one
    // before.
    const auto part = [&](int64_t index, int axis) {
      return std::min(static_cast<int64_t>(static_cast<float>(index) / bins[axis] * parts),
                      parts - 1);
    };
    const size_t channels = bin.result.size() / classes;
    Bin share = bin;
    share.scratch = bin.scratch.first(channels);
    for (int64_t c = 0; c < classes; ++c, share.image.data += channels) {
      const float* shift = frame.in<float>(kExtra) +
                           ((bin.region * classes + c) * 2 * parts + part(bin.row, 0)) * parts +
                           part(bin.column, 1);
      share.result = bin.result.subspan(c * channels, channels);
      pool_deformed(*this, share, shift[0], shift[parts * parts]);
    }
  });
}

}  // namespace wrenlite::ops
