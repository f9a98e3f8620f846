// One pass over memory gives the moments, a cached block at a time, and another the result.

#include <array>
#include <cmath>
#include <numeric>

#include "dnn/core/axis_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/kernels.h"
#include "dnn/cpu/slabs.h"

namespace wrenlite::dnn::cpu {
namespace {

// The activation finds a block of results in the first-level cache.
constexpr int64_t kFloatsPerActivation = 4096;

/// `rows` rows of `columns` elements that follow each other from element `first` on.
void standardize_rows(const AxisLoops& loops, const GroupNormProblem& p, const Frame& frame,
                      const Standardization& terms, int64_t first, int64_t rows, int64_t columns) {
  loops.standardize(advanced(Source{frame.in<float>(0), columns}, 0, first), terms,
                    advanced(Source{frame.in<float>(3), columns}, 0, first), p.activation,
                    advanced(Target{frame.out<float>(0), columns}, 0, first), rows, columns);
}

void normalize_planar_groups(const AxisLoops& loops, const GroupNormProblem& p, const Frame& frame,
                             int64_t begin, int64_t end) {
  constexpr int64_t kMostRows = 64;
  using PerRow = std::array<float, kMostRows>;
  const int64_t per_group = p.channels / p.groups;
  const int64_t length = per_group * p.pixels;
  const auto at_a_time = [&](int64_t size) {
    return std::clamp<int64_t>(kFloatsPerActivation / size, 1, kMostRows);
  };
  for (int64_t group = begin; group < end; group += at_a_time(length)) {
    const int64_t groups = std::min(at_a_time(length), end - group);
    PerRow group_means;
    PerRow squares;
    loops.row_moments({frame.in<float>(0) + group * length, length}, groups, length,
                      group_means.data(), squares.data());
    for (int64_t done = 0; done < groups * per_group; done += at_a_time(p.pixels)) {
      const int64_t planes = std::min(at_a_time(p.pixels), groups * per_group - done);
      const int64_t first = group * per_group + done;
      PerRow means;
      PerRow factors;
      PerRow shifts;
      for (int64_t i = 0; i < planes; ++i) {
        const int64_t own = (done + i) / per_group;
        const int64_t channel = (first + i) % p.channels;
        means[i] = group_means[own];
        factors[i] = frame.in<float>(1)[channel] /
                     std::sqrt(squares[own] / static_cast<float>(length) + p.epsilon);
        shifts[i] = frame.in<float>(2)[channel];
      }
      for (int64_t pixel = 0; pixel < p.pixels; pixel += kFloatsPerActivation) {
        standardize_rows(loops, p, frame, {means.data(), factors.data(), shifts.data(), true},
                         first * p.pixels + pixel, planes,
                         std::min(kFloatsPerActivation, p.pixels - pixel));
      }
    }
  }
}

/// Sees an image as a matrix. If the channels are few, a row holds several pixels.
class ChannelsLastGroupNorm {
 public:
  ChannelsLastGroupNorm(const MicroKernels& micro, const GroupNormProblem& p)
      : loops_(*micro.axes),
        p_(p),
        width_(pixels_per_row(p, micro.lanes) * p.channels),
        band_rows_(std::max<int64_t>(128, 2 * kFloatsPerActivation / width_)),
        rows_(p.pixels * p.channels / width_),
        bands_(ceil_div(rows_, band_rows_) + (rows_ * width_ < p.pixels * p.channels ? 1 : 0)),
        moments_(scratch_.add<float>(p.batch * bands_ * 2 * width_)),
        sums_(scratch_.add<Sums>(p.batch * bands_ * p.groups)),
        terms_(scratch_.add<float>(p.batch * 3 * width_)) {}

  int64_t scratch_bytes() const { return scratch_.bytes(); }

  void operator()(const Frame& frame) const {
    if (p_.batch < int64_t{2} * frame.pool->threads()) {
      for (int64_t image = 0; image < p_.batch; ++image) normalize(frame, image, bands_ > 2);
      return;
    }
    for_each_slab({p_.batch, p_.pixels, p_.channels}, frame, [&](int64_t begin, int64_t end) {
      for (int64_t image = begin; image < end; ++image) normalize(frame, image, false);
    });
  }

 private:
  /// Of the differences from the group's first element, so that the variance does not cancel.
  struct Sums {
    double differences = 0;
    double squares = 0;
  };

  struct Band {
    int64_t first;
    int64_t rows;
    int64_t columns;
  };

  static int64_t pixels_per_row(const GroupNormProblem& p, int64_t lanes) {
    const int64_t to_fill_vectors = lanes / std::gcd(lanes, p.channels);
    const int64_t count = round_up(ceil_div(4 * lanes, p.channels), to_fill_vectors);
    return p.channels < 8 * lanes && p.pixels >= 32 * count ? count : 1;
  }

  /// The pixels that fill no row are a last band of their own.
  Band band(int64_t image, int64_t index) const {
    const int64_t size = p_.pixels * p_.channels;
    const int64_t row = std::min(index * band_rows_, rows_);
    if (row == rows_) return {image * size + row * width_, 1, size - row * width_};
    return {image * size + row * width_, std::min(band_rows_, rows_ - row), width_};
  }

  double pivot(const Frame& frame, int64_t image, int64_t group) const {
    return frame.in<float>(0)[image * p_.pixels * p_.channels + group * per_group_];
  }

  void normalize(const Frame& frame, int64_t image, bool is_parallel) const {
    for_each_task(frame, is_parallel, bands_,
                  [&](int64_t index, int) { measure(frame, image, index); });
    const Standardization terms = combine(frame, image);
    const int64_t step = ceil_div(kFloatsPerActivation, width_);
    for_each_task(frame, is_parallel, bands_, [&](int64_t index, int) {
      const auto [first, rows, columns] = band(image, index);
      for (int64_t row = 0; row < rows; row += step) {
        standardize_rows(loops_, p_, frame, terms, first + row * columns,
                         std::min(step, rows - row), columns);
      }
    });
  }

  void measure(const Frame& frame, int64_t image, int64_t index) const {
    const auto [first, rows, columns] = band(image, index);
    float* means = moments_.in(frame) + (image * bands_ + index) * 2 * width_;
    float* squares = means + width_;
    loops_.column_moments({frame.in<float>(0) + first, columns}, rows, columns, means, squares);
    const auto count = static_cast<double>(rows);
    for (int64_t group = 0; group < p_.groups; ++group) {
      const double origin = pivot(frame, image, group);
      Sums sums;
      for (int64_t start = group * per_group_; start < columns; start += p_.channels) {
        for (int64_t c = start; c < start + per_group_; ++c) {
          const double difference = means[c] - origin;
          sums.differences += count * difference;
          sums.squares += squares[c] + count * difference * difference;
        }
      }
      sums_.in(frame)[(image * bands_ + index) * p_.groups + group] = sums;
    }
  }

  Standardization combine(const Frame& frame, int64_t image) const {
    float* means = terms_.in(frame) + image * 3 * width_;
    float* factors = means + width_;
    float* shifts = factors + width_;
    const auto count = static_cast<double>(p_.pixels * per_group_);
    for (int64_t group = 0; group < p_.groups; ++group) {
      Sums total;
      for (int64_t index = 0; index < bands_; ++index) {
        const Sums& sums = sums_.in(frame)[(image * bands_ + index) * p_.groups + group];
        total.differences += sums.differences;
        total.squares += sums.squares;
      }
      const double offset = total.differences / count;
      const double variance = std::max(total.squares / count - offset * offset, 0.0);
      const double factor = 1 / std::sqrt(variance + p_.epsilon);
      for (int64_t channel = group * per_group_; channel < (group + 1) * per_group_; ++channel) {
        for (int64_t c = channel; c < width_; c += p_.channels) {
          means[c] = static_cast<float>(pivot(frame, image, group) + offset);
          factors[c] = static_cast<float>(factor * frame.in<float>(1)[channel]);
          shifts[c] = frame.in<float>(2)[channel];
        }
      }
    }
    return {means, factors, shifts};
  }

  const AxisLoops& loops_;
  GroupNormProblem p_;
  int64_t per_group_ = p_.channels / p_.groups;
  int64_t width_;
  int64_t band_rows_;
  int64_t rows_;
  int64_t bands_;
  ScratchPlan scratch_;
  ScratchArray<float> moments_;
  ScratchArray<Sums> sums_;
  ScratchArray<float> terms_;
};

}  // namespace

Kernel TunedKernels::group_norm(const GroupNormProblem& p) const {
  require_group_norm_user();
  if (p.is_channels_last) {
    const ChannelsLastGroupNorm run(micro_, p);
    return {run, "channels-last", run.scratch_bytes()};
  }
  const auto run = [p, &loops = *micro_.axes](const Frame& frame) {
    for_each_slab(
        {p.batch * p.groups, p.channels / p.groups, p.pixels}, frame,
        [&](int64_t begin, int64_t end) { normalize_planar_groups(loops, p, frame, begin, end); });
  };
  return {run, "planar"};
}

}  // namespace wrenlite::dnn::cpu
