// Both axes are resized in one pass over bands of output lines, and only the input lines that have
// a tap are read. Pixels of many channels move as vectors; narrower ones are permuted along a line.

#include <algorithm>
#include <cstring>
#include <optional>

#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/sampling/lane_table.h"
#include "dnn/cpu/sampling/tables.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

// Shorter runs do not pay for a call of memcpy().
constexpr int64_t kLeastRunBytes = 8;
// The lines between the two steps of a band should stay in the first-level cache.
constexpr int64_t kBandFloats = 4096;

bool has_wide_pixels(const ResizeProblem& p) {
  const DType moved = p.columns.weights ? DType::f32 : p.dtype;
  return p.channels * element_bytes(moved) >= ResizeProblem::kWidePixelBytes;
}

/// With one axis to resize, the lines that threads share are its wide pixels, or else the images.
ResizeProblem with_many_lines(ResizeProblem p) {
  if (p.rows.indices) return p;
  p.images *= std::exchange(p.rows, {}).input;
  if (has_wide_pixels(p)) {
    std::swap(p.rows, p.columns);
  } else {
    p.rows.input = p.rows.output = std::exchange(p.images, 1);
  }
  return p;
}

std::vector<int32_t> narrowed(const Tensor& indices) {
  if (!indices) return {};
  const std::span wide = indices.elements<int64_t>();
  return {wide.begin(), wide.end()};
}

/// The memory of the tables that are no Buffer.
int64_t table_bytes(const ResizeProblem& p) {
  const auto bytes = [](const Tensor& indices) { return indices ? indices.type().bytes() : 0; };
  return bytes(p.rows.indices) +
         bytes(p.columns.indices) * (has_wide_pixels(p) ? 2 : 2 + p.channels / 2);
}

/// Resizing without weights, which moves the bits of any type.
class PixelPicker {
 public:
  PixelPicker(const ResizeProblem& p, const MicroKernels& micro)
      : p_(p),
        loops_(*micro.sampling),
        tables_(table_bytes(p)),
        size_(element_bytes(p.dtype)),
        lines_(narrowed(p.rows.indices)) {
    if (!has_wide_pixels(p) && size_ >= 4) {
      lanes_.emplace(p.columns, p.channels * size_ / 4, micro.lanes);
      return;
    }
    const std::vector<int32_t> pixels =
        p.columns.indices ? narrowed(p.columns.indices) : std::vector{0};
    for (const int32_t pixel : pixels) {
      if (runs_.empty() || runs_.back().end != pixel || p.y_pitch != p.channels)
        runs_.push_back({pixel, pixel});
      ++runs_.back().end;
    }
    if (y_line() >= std::ssize(runs_) * kLeastRunBytes) return;
    runs_ = std::vector<IndexRange>();
    for (const int32_t pixel : pixels) {
      for (int64_t c = 0; c < p.channels; ++c) elements_.push_back(pixel * p.channels + c);
    }
  }

  void run(const Frame& frame) const {
    const int64_t height = p_.rows.output;
    const int64_t grain = grain_for(p_.columns.output * p_.channels);
    frame.pool->parallel_ranges(p_.images * height, grain, [&](int64_t begin, int64_t end) {
      for (int64_t image = begin / height; image * height < end; ++image) {
        const int64_t first = image * height;
        pick_lines(frame.in<std::byte>(0) + image * p_.rows.input * x_line(),
                   frame.out<std::byte>(0) + first * y_line(),
                   {std::max(begin, first) - first, std::min(end - first, height)});
      }
    });
  }

 private:
  int64_t x_line() const { return p_.columns.input * p_.channels * size_; }
  int64_t y_line() const { return p_.columns.output * p_.y_pitch * size_; }

  void pick_lines(const std::byte* x, std::byte* y, IndexRange rows) const {
    y += rows.begin * y_line();
    if (lanes_) {
      if (lines_.empty()) x += rows.begin * x_line();
      return loops_.blend_lanes({reinterpret_cast<const float*>(x), x_line() / 4},
                                lines_.empty() ? nullptr : &lines_[rows.begin], lanes_->taps(),
                                {reinterpret_cast<float*>(y), y_line() / 4}, rows.size(),
                                y_line() / 4);
    }
    for (int64_t row = rows.begin, previous = -1; row < rows.end; ++row, y += y_line()) {
      const int64_t line = lines_.empty() ? row : lines_[row];
      if (line == std::exchange(previous, line) && p_.y_pitch == p_.channels) {
        std::memcpy(y, y - y_line(), y_line());
      } else if (!runs_.empty()) {
        copy_runs(x + line * x_line(), y);
      } else if (size_ == 1) {
        copy_elements<uint8_t>(x + line * x_line(), y);
      } else {
        copy_elements<uint16_t>(x + line * x_line(), y);
      }
    }
  }

  void copy_runs(const std::byte* x, std::byte* y) const {
    const int64_t pixel = p_.channels * size_;
    const int64_t pitch = p_.y_pitch * size_;
    for (const IndexRange run : runs_) {
      std::memcpy(y, x + run.begin * pixel, run.size() * pixel);
      y += run.size() * pitch;
    }
  }

  template <class T>
  void copy_elements(const std::byte* x, std::byte* y) const {
    T* next = reinterpret_cast<T*>(y);
#pragma GCC unroll 4
    for (const int32_t index : elements_) *next++ = reinterpret_cast<const T*>(x)[index];
  }

  ResizeProblem p_;
  const SamplingLoops& loops_;
  Charge tables_;
  int64_t size_;
  /// Empty if the rows stay as they are.
  std::vector<int32_t> lines_;
  /// One of these three says what a line holds.
  std::optional<LaneTable> lanes_;
  std::vector<int32_t> elements_;
  std::vector<IndexRange> runs_;
};

/// Resizing with weights. The axis that goes first is the one that leaves less work.
class PixelBlender {
 public:
  PixelBlender(const ResizeProblem& p, const MicroKernels& micro, int threads)
      : p_(p),
        loops_(*micro.sampling),
        tables_(table_bytes(p)),
        row_indices_(narrowed(p.rows.indices)),
        row_taps_(taps_of(p.rows, row_indices_)) {
    if (has_wide_pixels(p) || !p.columns.indices) {
      column_indices_ = narrowed(p.columns.indices);
      column_taps_ = taps_of(p.columns, column_indices_);
    } else {
      lanes_.emplace(p.columns, p.channels, micro.lanes);
    }
    const int64_t worthwhile = std::max(grain_for(width()), ceil_div(p.rows.output, threads));
    band_rows_ = p.images >= threads ? p.rows.output : worthwhile;
    if (!p.rows.indices || !p.columns.indices) return;
    used_lines_ = row_indices_;
    std::ranges::sort(used_lines_);
    used_lines_.erase(std::unique(used_lines_.begin(), used_lines_.end()), used_lines_.end());
    if (p.dtype == DType::f32 && are_columns_better_first()) {
      plan_columns_first(threads);
    } else {
      band_rows_ = std::min(band_rows_, ceil_div(kBandFloats, x_line()));
      between_ = scratch_.add<float>(band_rows_ * x_line(), threads);
    }
  }

  int64_t scratch_bytes() const { return scratch_.bytes(); }

  void run(const Frame& frame) const {
    const int64_t bands = ceil_div(p_.rows.output, band_rows_);
    const bool is_parallel = p_.images * p_.rows.output >= 2 * grain_for(width());
    for_each_task(frame, is_parallel, p_.images * bands, [&](int64_t task, int thread) {
      blend_band(frame, task / bands, task % bands, between_.in(frame, thread));
    });
  }

 private:
  static LineTaps taps_of(const AxisTaps& axis, const std::vector<int32_t>& indices) {
    if (!axis.weights) return {};
    return {indices.data(), axis.weights.elements<float>().data(), axis.taps()};
  }

  int64_t x_line() const { return p_.columns.input * p_.channels; }
  int64_t width() const { return p_.columns.output * p_.channels; }

  bool are_columns_better_first() const {
    // A tap along a line of narrow pixels needs tables and a permutation.
    const double along = 1.0 * p_.columns.taps() * width() * (lanes_ ? 3 : 1);
    const double across = 1.0 * p_.rows.taps() * p_.rows.output;
    return along * std::ssize(used_lines_) + across * width() <
           across * x_line() + along * p_.rows.output;
  }

  /// Makes the rows' indices count the lines that their band has resized.
  void plan_columns_first(int threads) {
    // The lines at a band's ends are resized again for its neighbours.
    const int64_t lines = std::max(kBandFloats / width(), 6 * p_.rows.taps());
    band_rows_ = std::min(band_rows_, ceil_div(lines * p_.rows.output, std::ssize(used_lines_)));
    for (int32_t& index : row_indices_)
      index = std::ranges::lower_bound(used_lines_, index) - used_lines_.begin();
    int64_t most = 0;
    for (std::span rest(row_indices_); !rest.empty();) {
      const std::span band =
          rest.first(std::min<int64_t>(rest.size(), band_rows_ * p_.rows.taps()));
      const auto [low, high] = std::ranges::minmax(band);
      for (int32_t& index : band) index -= low;
      most = std::max(most, band_lines_.emplace_back(IndexRange{low, high + 1}).size());
      rest = rest.subspan(band.size());
    }
    between_ = scratch_.add<float>(most * width(), threads);
  }

  void blend_band(const Frame& frame, int64_t image, int64_t band, float* between) const {
    const int64_t first = band * band_rows_;
    const int64_t rows = std::min(band_rows_, p_.rows.output - first);
    const int64_t x_offset = image * p_.rows.input * x_line();
    const Target y = advanced(Target{frame.out<float>(0), p_.columns.output * p_.y_pitch},
                              image * p_.rows.output + first);
    const auto floats = [&] { return Source{frame.in<float>(0) + x_offset, x_line()}; };
    if (!p_.rows.indices)
      return blend_columns(advanced(floats(), first), nullptr, y, rows, p_.y_pitch);
    const LineTaps taps{row_taps_.indices + first * row_taps_.count,
                        row_taps_.weights + first * row_taps_.count, row_taps_.count};
    if (!band_lines_.empty()) {
      const IndexRange lines = band_lines_[band];
      blend_columns(floats(), &used_lines_[lines.begin], {between, width()}, lines.size(),
                    p_.channels);
      const int64_t run = p_.y_pitch == p_.channels ? p_.columns.output : 1;
      for (int64_t pixel = 0; pixel < p_.columns.output; pixel += run) {
        loops_.blend_lines({between + pixel * p_.channels, width()}, taps,
                           advanced(y, 0, pixel * p_.y_pitch), rows, run * p_.channels);
      }
      return;
    }
    const Target blended = p_.columns.indices ? Target{between, x_line()} : y;
    if (p_.dtype == DType::u8) {
      loops_.blend_byte_lines({frame.in<uint8_t>(0) + x_offset, x_line()}, taps, blended, rows,
                              x_line());
    } else {
      loops_.blend_lines(floats(), taps, blended, rows, x_line());
    }
    if (p_.columns.indices) blend_columns({between, x_line()}, nullptr, y, rows, p_.y_pitch);
  }

  void blend_columns(Source x, const int32_t* lines, Target y, int64_t rows,
                     int64_t pixel_pitch) const {
    if (lanes_) return loops_.blend_lanes(x, lines, lanes_->taps(), y, rows, width());
    for (int64_t r = 0; r < rows; ++r) {
      loops_.blend_lines({advanced(x, lines != nullptr ? lines[r] : r).data, p_.channels},
                         column_taps_, {advanced(y, r).data, pixel_pitch}, p_.columns.output,
                         p_.channels);
    }
  }

  ResizeProblem p_;
  const SamplingLoops& loops_;
  Charge tables_;
  std::vector<int32_t> row_indices_;
  LineTaps row_taps_;
  /// The columns' taps, for wide pixels or for narrow ones.
  std::vector<int32_t> column_indices_;
  LineTaps column_taps_;
  std::optional<LaneTable> lanes_;
  int64_t band_rows_ = 1;
  /// The input lines that have a tap and, if the columns go first, those of them for each band.
  std::vector<int32_t> used_lines_;
  std::vector<IndexRange> band_lines_;
  ScratchPlan scratch_;
  ScratchArray<float> between_;
};

}  // namespace

Kernel TunedImageKernels::resize(const ResizeProblem& problem, int threads) const {
  require_resize_user();
  const int64_t longest =
      std::max(problem.rows.input, 2 * problem.columns.input * problem.channels);
  if (longest > INT32_MAX) return ReferenceImageKernels::resize(problem, threads);
  const ResizeProblem p = with_many_lines(problem);
  if (!problem.columns.weights) {
    const auto picker = std::make_shared<const PixelPicker>(p, micro_);
    return {[picker](const Frame& frame) { picker->run(frame); }, "pick pixels"};
  }
  require_selected<"operator", "Resize">();
  const auto blender = std::make_shared<const PixelBlender>(p, micro_, threads);
  return {[blender](const Frame& frame) { blender->run(frame); }, "blend pixels",
          blender->scratch_bytes()};
}

}  // namespace wrenlite::dnn::cpu
