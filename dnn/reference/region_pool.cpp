#include <algorithm>
#include <cmath>

#include "dnn/core/budget.h"
#include "dnn/core/selection.h"
#include "dnn/reference/image_kernels.h"
#include "dnn/reference/sampling.h"

namespace wrenlite::dnn {
namespace {

constexpr int64_t kRegionSize = 5;

/// One element of the result in every channel.
struct Bin {
  ImageView image;
  /// x0, y0, x1, y1
  const float* corners = nullptr;
  int64_t region = 0;
  int64_t row = 0;
  int64_t column = 0;
  std::span<float> result;
};

void for_each_bin(const Regions& regions, const Frame& frame,
                  FunctionRef<void(const Bin&, int thread)> pool_bin) {
  const Shape& x = regions.x;
  const int64_t channels = x[1];
  const int64_t columns = regions.bins[1];
  const int64_t bins = regions.bins[0] * columns;
  for (int64_t r = 0; r < regions.count; ++r) {
    const float image = frame.in<float>(1)[r * kRegionSize];
    require(image >= 0 && image < x[0], "region {} is in image {}, but there are {}", r, image,
            x[0]);
  }
  frame.pool->parallel_for(regions.count, [&](int64_t r, int thread) {
    const float* region = frame.in<float>(1) + r * kRegionSize;
    const ImageView image{
        .data = frame.in<float>(0) + static_cast<int64_t>(region[0]) * x[2] * x[3] * channels,
        .pitch = channels,
        .width = x[3],
        .height = x[2]};
    for (int64_t i = 0; i < bins; ++i) {
      checkpoint();
      const std::span result(frame.out<float>(0) + (r * bins + i) * channels, channels);
      pool_bin({image, region + 1, r, i / columns, i % columns, result}, thread);
    }
  });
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
IndexRange whole_pixels(float first, float last, int64_t index, int64_t count, int64_t extent) {
  const float start = std::round(first);
  const float size = std::max(std::round(last) - start + 1, 1.0F) / count;
  const auto inside = [&](float position) {
    return position > 0 ? static_cast<int64_t>(std::min<double>(position, extent)) : 0;
  };
  return {inside(start + std::floor(index * size)), inside(start + std::ceil((index + 1) * size))};
}

void pool_whole_pixels(const RegionPoolProblem& problem, const Bin& bin) {
  const auto pixels = [&](int axis, int64_t index) {
    const Regions& regions = problem.regions;
    return whole_pixels(bin.corners[1 - axis] * regions.scale,
                        bin.corners[3 - axis] * regions.scale, index, regions.bins[axis],
                        regions.x[2 + axis]);
  };
  const IndexRange rows = pixels(0, bin.row);
  const IndexRange columns = pixels(1, bin.column);
  Pooled pooled(bin.result, problem.average);
  for (int64_t y = rows.begin; y < rows.end; ++y) {
    for (int64_t x = columns.begin; x < columns.end; ++x) pooled.add(bin.image.pixel(y, x));
  }
  pooled.finish();
}

/// Where one axis of a deformable bin is sampled.
struct Grid {
  float start = 0;
  float step = 0;
};

Grid deformed_grid(const DeformableRegionPoolProblem& problem, const Bin& bin, int axis,
                   float shift) {
  const float first = std::round(bin.corners[1 - axis]) * problem.regions.scale - 0.5F;
  const float last = (std::round(bin.corners[3 - axis]) + 1) * problem.regions.scale - 0.5F;
  const float length = std::max(last - first, 0.1F);
  const float size = length / problem.regions.bins[axis];
  const int64_t index = axis == 0 ? bin.row : bin.column;
  return {index * size + first + shift * problem.shift_scale * length,
          size / problem.samples_per_side};
}

void pool_deformed(const DeformableRegionPoolProblem& problem, const Bin& bin, float shift_x,
                   float shift_y, float* scratch) {
  const Grid rows = deformed_grid(problem, bin, 0, shift_y);
  const Grid columns = deformed_grid(problem, bin, 1, shift_x);
  Pooled pooled(bin.result, true);
  for (int64_t i = 0; i < problem.samples_per_side; ++i) {
    checkpoint();
    for (int64_t j = 0; j < problem.samples_per_side; ++j) {
      const float y = rows.start + i * rows.step;
      const float x = columns.start + j * columns.step;
      if (x < -0.5 || x > bin.image.width - 0.5 || y < -0.5 || y > bin.image.height - 0.5) continue;
      sample_pixel(bin.image, {.border = ImageBorder::replicate}, x, y,
                   {scratch, bin.result.size()});
      pooled.add(scratch);
    }
  }
  pooled.finish();
}

/// Pools each class's share of the channels with its own shift.
void pool_shifted(const DeformableRegionPoolProblem& problem, Bin bin, const float* shifts,
                  float* scratch) {
  const int64_t parts = problem.parts;
  // Computed in float32 to match MegEngine, where a bin that starts exactly on a part's boundary
  // can round down to the part before.
  const auto part = [&](int64_t index, int axis) {
    const float fraction = static_cast<float>(index) / problem.regions.bins[axis];
    return std::min(static_cast<int64_t>(fraction * parts), parts - 1);
  };
  const std::span<float> all = bin.result;
  const size_t channels = all.size() / problem.classes;
  for (int64_t c = 0; c < problem.classes; ++c, bin.image.data += channels) {
    const float* shift =
        shifts + ((bin.region * problem.classes + c) * 2 * parts + part(bin.row, 0)) * parts +
        part(bin.column, 1);
    bin.result = all.subspan(c * channels, channels);
    pool_deformed(problem, bin, shift[0], shift[parts * parts], scratch);
  }
}

}  // namespace

Kernel ReferenceImageKernels::region_pool(const RegionPoolProblem& problem) const {
  require_selected<"operator", "RegionPool">();
  return {[problem](const Frame& frame) {
    for_each_bin(problem.regions, frame,
                 [&](const Bin& bin, int) { pool_whole_pixels(problem, bin); });
  }};
}

Kernel ReferenceImageKernels::deformable_region_pool(const DeformableRegionPoolProblem& problem,
                                                     int threads) const {
  require_selected<"operator", "DeformableRegionPool">();
  const int64_t channels = problem.regions.x[1];
  const auto run = [problem, channels](const Frame& frame) {
    const float* shifts = frame.in<float>(2);
    for_each_bin(problem.regions, frame, [&](const Bin& bin, int thread) {
      float* scratch = reinterpret_cast<float*>(frame.scratch) + thread * channels;
      if (shifts == nullptr) return pool_deformed(problem, bin, 0, 0, scratch);
      pool_shifted(problem, bin, shifts, scratch);
    });
  };
  return {.run = run, .scratch_bytes = threads * channels * element_bytes(DType::f32)};
}

}  // namespace wrenlite::dnn
