#include "dnn/cpu/winograd/filters.h"

namespace wrenlite::dnn::cpu {
namespace {

/// Row p gives the value at point p from a segment's taps.
using FilterTransform = std::array<std::array<float, kMaxWinogradSide>, kMaxWinogradSide>;

FilterTransform filter_transform(const AxisTiling& axis) {
  const auto point = [&](int64_t i) -> double {
    return i == 0 ? 0 : kWinogradPoints[axis.side / 2 - 2][(i - 1) / 2] * (i % 2 == 1 ? 1.0 : -1.0);
  };
  FilterTransform rows{};
  for (int64_t p = 0; p < axis.side - 1; ++p) {
    double term = 1;
    for (int64_t other = 0; other < axis.side - 1; ++other)
      term /= other == p ? 1 : point(p) - point(other);
    for (int64_t tap = 0; tap < axis.taps; ++tap, term *= point(p)) rows[p][tap] = float(term);
  }
  rows[axis.side - 1][axis.taps - 1] = 1;
  return rows;
}

/// Where each segment's taps lie in a filter, as {segment, row, column}; -1 beyond its end.
std::vector<int64_t> segment_taps(const ConvJob& job, const WinogradTiling& tiling) {
  const Window& w = job.window;
  std::vector<int64_t> places;
  for (const int64_t z : tiling.depth.first_taps) {
    for (const int64_t top : tiling.height.first_taps) {
      for (const int64_t left : tiling.width.first_taps) {
        for (int64_t i = 0; i < tiling.height.taps * tiling.width.taps; ++i) {
          const int64_t y = top + i / tiling.width.taps * w.height.stride;
          const int64_t x = left + i % tiling.width.taps * w.width.stride;
          places.push_back(y < w.height.kernel && x < w.width.kernel
                               ? job.taps[(z * w.height.kernel + y) * w.width.kernel + x]
                               : -1);
        }
      }
    }
  }
  return places;
}

void transform_filters(const MicroKernels& micro, const ConvJob& job, const WinogradTiling& tiling,
                       const Panels& panels, const float* weights, float* packed) {
  constexpr std::array<int64_t, kMaxWinogradSide> kRows = {0, 1, 2, 3, 4, 5, 6, 7};
  const FilterTransform down = filter_transform(tiling.height);
  const FilterTransform across = filter_transform(tiling.width);
  const std::vector<int64_t> places = segment_taps(job, tiling);
  const int64_t columns = tiling.width.taps;
  const int64_t count = tiling.height.taps * columns;
  std::vector<float> taps(count * panels.width());
  std::vector<float> half(columns * panels.width());
  float* importance = packed + tiling.points() * panels.size();
  std::fill_n(importance, round_up(job.in_channels, micro.lanes), 0.0F);

  for (int64_t panel = 0; panel < panels.count(); ++panel) {
    checkpoint();
    const IndexRange outputs = panels.columns(panel);
    const int64_t pitch = panels.pitch(panel);
    std::fill(taps.begin(), taps.end(), 0.0F);
    for (int64_t row = 0; row < panels.depth(); ++row) {
      const int64_t input = row % job.in_channels;
      const int64_t* place = &places[row / job.in_channels * count];
      for (int64_t o = 0; o < outputs.size(); ++o) {
        const float* filter =
            weights + (outputs.begin + o) * job.output_stride + input * job.input_stride;
        for (int64_t tap = 0; tap < count; ++tap)
          taps[tap * pitch + o] = place[tap] < 0 ? 0 : filter[place[tap]];
      }
      float* first = packed + panels.offset(panel) * tiling.points() + row * pitch;
      for (int64_t i = 0; i < tiling.height.side; ++i) {
        micro.blend_rows({taps.data(), columns * pitch}, kRows.data(), down[i].data(),
                         tiling.height.taps, half.data(), columns * pitch);
        for (int64_t j = 0; j < tiling.width.side; ++j) {
          float* point = first + (j * tiling.height.side + i) * panels.depth() * pitch;
          micro.blend_rows({half.data(), pitch}, kRows.data(), across[j].data(), columns, point,
                           pitch);
        }
      }
      float squares = 0;
      micro.binary(BinaryFunction::mul, {{taps.data()}}, {{taps.data()}}, {taps.data()}, 1,
                   count * pitch);
      micro.reduce_rows(Reduction::sum, {taps.data()}, &squares, 1, count * pitch);
      importance[input] += squares;
    }
  }
}

}  // namespace

PackedWeights winograd_filters(const MicroKernels& micro, const ConvJob& job,
                               const WinogradTiling& tiling, const Panels& panels,
                               ScratchPlan& scratch) {
  std::string algorithm = fmt::format("winograd {}", tiling.width.tile);
  if (const std::string filter = describe_filter(job.window);
      filter != "3x3" || tiling.height.side != tiling.width.side)
    algorithm += fmt::format(" {} {}", Dims{tiling.height.side, tiling.width.side}, filter);
  const auto pack = [&](const float* weights, float* packed) {
    transform_filters(micro, job, tiling, panels, weights, packed);
  };
  return job.pack_weights(micro, algorithm,
                          tiling.points() * panels.size() + round_up(job.in_channels, micro.lanes),
                          pack, scratch);
}

}  // namespace wrenlite::dnn::cpu
