// Kernels that trace a window's results back to its input.

#include <algorithm>

#include "dnn/core/selection.h"
#include "dnn/cpu/sampling/tables.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {
namespace {

/// Whether a vector of positions fits in int32, and the taps are not mostly in the padding.
bool suits_lanes(const Window& window) {
  const WindowAxis& width = window.width;
  constexpr int64_t kLimit = 1 << 24;
  return window.input_pixels() <= INT32_MAX && width.kernel <= width.input &&
         std::max({width.input, width.stride, width.pad_begin, width.pad_end}) < kLimit &&
         width.kernel * width.dilation < kLimit;
}

/// Lists where the input lines under an output line's window start, and returns how many they are.
int64_t list_lines(const Window& window, int64_t z, int64_t y, int32_t* lines) {
  const IndexRange planes = window.depth.taps_inside(z);
  const IndexRange rows = window.height.taps_inside(y);
  int64_t count = 0;
  for (int64_t kz = planes.begin; kz < planes.end; ++kz) {
    for (int64_t ky = rows.begin; ky < rows.end; ++ky) {
      const int64_t line =
          window.depth.source(z, kz) * window.height.input + window.height.source(y, ky);
      lines[count++] = static_cast<int32_t>(line * window.width.input);
    }
  }
  return count;
}

/// The positions at which a tap meets the input: the same question as the taps of a position.
IndexRange positions_inside(const WindowAxis& axis, int64_t tap) {
  const WindowAxis swapped{.input = axis.input,
                           .kernel = axis.output,
                           .stride = axis.dilation,
                           .dilation = axis.stride,
                           .pad_begin = axis.pad_begin};
  return swapped.taps_inside(tap);
}

/// Adds some columns of one tap's values {rows, columns} to a plane of the image.
void add_tap_plane(const MicroKernels& micro, const Window& window, int64_t ky, int64_t kx,
                   IndexRange piece, const float* values, float* plane) {
  const auto& [depth, height, width] = window;
  const IndexRange rows = positions_inside(height, ky);
  const IndexRange inside = positions_inside(width, kx);
  const IndexRange columns{std::max(inside.begin, piece.begin), std::min(inside.end, piece.end)};
  if (rows.size() == 0 || columns.size() <= 0) return;
  const Source x = advanced(Source{values, width.output}, rows.begin, columns.begin);
  const Target y{
      plane + height.source(rows.begin, ky) * width.input + width.source(columns.begin, kx),
      height.stride * width.input};
  if (width.stride == 1) {
    return micro.binary(BinaryFunction::add, {{y.data, y.pitch}}, {x}, y, rows.size(),
                        columns.size());
  }
  const int64_t stride = width.stride;
  for (int64_t r = 0; r < rows.size(); ++r) {
    const float* terms = advanced(x, r).data;
    float* sums = advanced(y, r).data;
#pragma GCC unroll 4
    for (int64_t c = 0; c < columns.size(); ++c) sums[c * stride] += terms[c];
  }
}

void sum_patches_of_image(const MicroKernels& micro, const Window& window, const float* x,
                          float* y) {
  const auto& [depth, height, width] = window;
  std::fill_n(y, window.input_pixels(), 0);
  // With a long stride each sum has its own cache line, and few of those stay from tap to tap.
  const int64_t most_columns = width.stride >= 16 ? 32 : width.output;
  for (int64_t first = 0; first < width.output; first += most_columns) {
    const float* values = x;
    for (int64_t kz = 0; kz < depth.kernel; ++kz) {
      const IndexRange planes = positions_inside(depth, kz);
      for (int64_t ky = 0; ky < height.kernel; ++ky) {
        for (int64_t kx = 0; kx < width.kernel; ++kx, values += window.output_pixels()) {
          for (int64_t z = planes.begin; z < planes.end; ++z) {
            add_tap_plane(micro, window, ky, kx, {first, first + most_columns},
                          values + z * height.output * width.output,
                          y + depth.source(z, kz) * height.input * width.input);
          }
        }
      }
    }
  }
}

}  // namespace

Kernel TunedImageKernels::max_pool_indices(const MaxPoolIndicesProblem& p, int threads) const {
  require_selected<"operator", "MaxPoolIndices">();
  const Window& window = p.window;
  if (p.dtype != DType::f32 || p.column_major || !suits_lanes(window))
    return ReferenceImageKernels::max_pool_indices(p, threads);
  ScratchPlan scratch;
  const auto lines = scratch.add<int32_t>(std::min(window.depth.kernel, window.depth.input) *
                                              std::min(window.height.kernel, window.height.input),
                                          threads);
  const auto run = [p, lines, &loops = *micro_.sampling](const Frame& frame) {
    const bool is_parallel = p.planes >= 2 * grain_for(p.window.input_pixels());
    for_each_task(frame, is_parallel, p.planes, [&](int64_t plane, int thread) {
      const int64_t first = plane * p.window.input_pixels();
      LargestArgs args{.plane = frame.in<float>(0) + first,
                       .lines = lines.in(frame, thread),
                       .width = p.window.width,
                       .first_index = first,
                       .y = frame.out<int64_t>(0) + plane * p.window.output_pixels()};
      for (int64_t z = 0; z < p.window.depth.output; ++z) {
        for (int64_t y = 0; y < p.window.height.output; ++y, args.y += args.width.output) {
          checkpoint();
          args.line_count = list_lines(p.window, z, y, lines.in(frame, thread));
          loops.find_largest(args);
        }
      }
    });
  };
  return {run, "vector", scratch.bytes()};
}

Kernel TunedImageKernels::sum_patches(const SumPatchesProblem& p) const {
  require_selected<"operator", "Col2Im">();
  const auto run = [p, &micro = micro_](const Frame& frame) {
    const int64_t patches = p.window.taps() * p.window.output_pixels();
    frame.pool->parallel_ranges(p.planes, grain_for(patches), [&](int64_t begin, int64_t end) {
      for (int64_t plane = begin; plane < end; ++plane) {
        sum_patches_of_image(micro, p.window, frame.in<float>(0) + plane * patches,
                             frame.out<float>(0) + plane * p.window.input_pixels());
      }
    });
  };
  return {run, "by taps"};
}

}  // namespace wrenlite::dnn::cpu
