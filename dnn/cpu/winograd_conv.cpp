// 3x3 convolution by Winograd's minimal filtering. Tiles of the input and the filters are moved to
// a basis in which they multiply point by point, which takes one matrix product per point and up to
// four times fewer multiplications. A block of tiles goes through all three stages in the cache.
//
// Rounding errors are then relative to the whole tile, not to an output's own window. So a tile
// whose input is uneven, with an outlier, a NaN or a hole of zeros, is computed directly instead.

#include <array>
#include <cmath>

#include "dnn/cpu/conv.h"
#include "dnn/cpu/gemm.h"
#include "dnn/cpu/winograd_points.h"

namespace wrenlite::dnn::cpu {
namespace {

// The transformed input and products of a block share the second-level cache with passing weights.
constexpr int64_t kBlockFloats = 96 << 10;
// Fewer tiles would wait for the weights.
constexpr int64_t kMinTilesPerBlock = 24;
// Keeps the points' planes from falling into the same cache sets.
constexpr int64_t kPlaneSkew = 16;
// A tile's energy over a pixel's: 36 if all pixels are alike. At this limit, an outlier adds errors
// of up to 1e-4 of their usual size to the outputs that do not read it.
constexpr float kMaxEnergyRatio = 1 << 11;

bool is_even(const WinogradEnergy& energy) {
  return std::isfinite(energy.total) && energy.total <= kMaxEnergyRatio * energy.least_middle_pixel;
}

/// Row p gives the value at point p from the three taps.
std::vector<std::array<float, 3>> filter_transform(int64_t tile) {
  const std::vector<double> points = tile == 2 ? std::vector<double>{0, 1, -1}
                                               : std::vector<double>{0, kNear, -kNear, kFar, -kFar};
  std::vector<std::array<float, 3>> rows;
  for (const double p : points) {
    double norm = 1;
    for (const double other : points) norm *= other == p ? 1 : p - other;
    rows.push_back({float(1 / norm), float(p / norm), float(p * p / norm)});
  }
  rows.push_back({0, 0, 1});
  return rows;
}

/// Packs as {panel, point, input, column}, the order in which a block reads them. Then comes each
/// input channel's importance: the sum of its weights' squares.
void transform_filters(const MicroKernels& micro, const ConvJob& job, const Panels& panels,
                       int64_t tile, const float* weights, float* packed) {
  const auto transform = filter_transform(tile);
  const int64_t side = tile + 2;
  constexpr std::array<int64_t, 3> kRows = {0, 1, 2};
  std::vector<float> taps(9 * panels.width());
  std::vector<float> half(3 * panels.width());
  float* importance = packed + side * side * panels.size();
  std::fill_n(importance, round_up(job.in_channels, micro.lanes), 0.0F);
  for (int64_t panel = 0; panel < panels.count(); ++panel) {
    const IndexRange outputs = panels.columns(panel);
    const int64_t pitch = panels.pitch(panel);
    std::fill(taps.begin(), taps.end(), 0.0F);
    for (int64_t input = 0; input < job.in_channels; ++input) {
      for (int64_t o = 0; o < outputs.size(); ++o) {
        const float* filter =
            weights + (outputs.begin + o) * job.output_stride + input * job.input_stride;
        for (int64_t tap = 0; tap < 9; ++tap) taps[tap * pitch + o] = filter[job.taps[tap]];
      }
      float* first = packed + panels.offset(panel) * side * side + input * pitch;
      for (int64_t i = 0; i < side; ++i) {
        micro.blend_rows({taps.data(), 3 * pitch}, kRows.data(), transform[i].data(), 3,
                         half.data(), 3 * pitch);
        for (int64_t j = 0; j < side; ++j) {
          float* point = first + (j * side + i) * job.in_channels * pitch;
          micro.blend_rows({half.data(), pitch}, kRows.data(), transform[j].data(), 3, point,
                           pitch);
        }
      }
      float squares = 0;
      micro.binary(BinaryFunction::mul, {{taps.data()}}, {{taps.data()}}, {taps.data()}, 1,
                   9 * pitch);
      micro.reduce_rows(Reduction::sum, {taps.data()}, &squares, 1, 9 * pitch);
      importance[input] += squares;
    }
  }
}

class WinogradConv {
 public:
  WinogradConv(const MicroKernels& micro, const ConvJob& job, int64_t tile, int threads,
               ScratchPlan& scratch)
      : micro_(micro),
        job_(job),
        tile_(tile),
        points_((tile + 2) * (tile + 2)),
        tiles_across_(ceil_div(job.window.width.output, tile)),
        tiles_down_(ceil_div(job.window.height.output, tile)),
        tiles_(job.batch * tiles_across_ * tiles_down_),
        padded_inputs_(round_up(job.in_channels, micro.lanes)),
        panels_(micro, job.in_channels, job.out_channels),
        direct_panels_(micro, 9 * job.in_channels, job.out_channels),
        zeros_(job.in_channels) {
    const int64_t cached_tiles = kBlockFloats / (points_ * (padded_inputs_ + panels_.width()));
    blocks_ = std::max<int64_t>(1, tiles_ / std::max(cached_tiles, kMinTilesPerBlock));
    team_ = useful_threads(double(tiles_ * points_) * double(panels_.size()), threads);
    // Threads that share a block each transform all of its input, but read only their own weights.
    if (blocks_ < team_ && panels_.count() >= team_) {
      panel_parts_ = team_;
    } else {
      blocks_ = std::min(tiles_, round_up(blocks_, team_));
    }

    const int64_t block_tiles = ceil_div(tiles_, blocks_);
    input_plane_ = block_tiles * padded_inputs_ + kPlaneSkew;
    product_plane_ = block_tiles * panels_.width() + kPlaneSkew;
    inputs_ = scratch.add<float>(points_ * input_plane_, threads);
    is_uneven_ = scratch.add<bool>(block_tiles, threads);
    products_ = scratch.add<float>(points_ * product_plane_, threads);
    const auto pack = [&](const float* weights, float* packed) {
      transform_filters(micro, job, panels_, tile, weights, packed);
    };
    weights_ = job.pack_weights(micro, tile == 2 ? "winograd 2" : "winograd 4",
                                points_ * panels_.size() + padded_inputs_, pack, scratch);
    // These take the place of the original, which can be unpacked from them.
    direct_weights_ = gemm_weights(micro, job, direct_panels_, scratch);
  }

  void operator()(const Frame& frame) const {
    const float* packed = weights_.get(frame, nullptr);
    for_each_task(frame, team_ > 1, blocks_ * panel_parts_, [&](int64_t task, int thread) {
      const IndexRange tiles = part_of(tiles_, blocks_, task % blocks_);
      const IndexRange panels = part_of(panels_.count(), panel_parts_, task / blocks_);
      float* inputs = inputs_.in(frame, thread);
      float* products = products_.in(frame, thread);
      bool* is_uneven = is_uneven_.in(frame, thread);
      transform_input(frame, tiles, packed + points_ * panels_.size(), inputs, is_uneven);
      const int64_t uneven = std::count(is_uneven, is_uneven + tiles.size(), true);
      for (int64_t panel = panels.begin; uneven < tiles.size() && panel < panels.end; ++panel) {
        multiply(inputs, tiles.size(), packed, panel, products);
        transform_output(frame, tiles, is_uneven, panels_.columns(panel), products);
      }
      if (uneven > 0) convolve_directly(frame, tiles, is_uneven, panels);
    });
  }

 private:
  /// Calls visit(index in the block, image, first output row, first output column) for each tile.
  template <class Visit>
  void for_each_tile(IndexRange tiles, const Visit& visit) const {
    int64_t across = tiles.begin % tiles_across_;
    int64_t down = tiles.begin / tiles_across_ % tiles_down_;
    int64_t image = tiles.begin / tiles_across_ / tiles_down_;
    for (int64_t index = 0; index < tiles.size(); ++index) {
      visit(index, image, down * tile_, across * tile_);
      if (++across < tiles_across_) continue;
      across = 0;
      if (++down < tiles_down_) continue;
      down = 0;
      ++image;
    }
  }

  void transform_input(const Frame& frame, IndexRange tiles, const float* importance, float* inputs,
                       bool* is_uneven) const {
    const Window& w = job_.window;
    const auto inside = [&](int64_t first, int64_t extent) {
      return IndexRange{std::max<int64_t>(-first, 0), std::min(tile_ + 2, extent - first)};
    };
    for_each_tile(tiles, [&](int64_t index, int64_t image, int64_t row, int64_t column) {
      const int64_t y = w.height.source(row, 0);
      const int64_t x = w.width.source(column, 0);
      const WinogradArgs args{tile_, job_.in_channels, inside(y, w.height.input),
                              inside(x, w.width.input), w.width.input};
      const int64_t pixel =
          (image * w.height.input + y + args.rows.begin) * w.width.input + x + args.columns.begin;
      is_uneven[index] = !is_even(
          micro_.winograd_input(args, advanced(Source{frame.in<float>(0), job_.x_pitch}, pixel),
                                importance, {inputs + index * padded_inputs_, input_plane_}));
    });
  }

  void multiply(const float* inputs, int64_t tiles, const float* packed, int64_t panel,
                float* products) const {
    const int64_t floats = job_.in_channels * panels_.pitch(panel);
    GemmArgs args{.a = {.matrix = {inputs, padded_inputs_}, .depth = job_.in_channels},
                  .panel = packed + panels_.offset(panel) * points_,
                  .rows = tiles,
                  .columns = panels_.pitch(panel),
                  .y = {products, panels_.width()},
                  .upcoming_count = floats};
    for (int64_t point = 0; point < points_; ++point) {
      args.upcoming = args.panel + floats;
      micro_.gemm(args);
      args.a.matrix.data += input_plane_;
      args.y.data += product_plane_;
      args.panel += floats;
    }
  }

  void transform_output(const Frame& frame, IndexRange tiles, const bool* is_uneven,
                        IndexRange channels, const float* products) const {
    const Window& w = job_.window;
    const Target y = job_.line_target(frame, 0);
    const Epilogue epilogue = job_.line_epilogue(frame, 0);
    for_each_tile(tiles, [&](int64_t index, int64_t image, int64_t row, int64_t column) {
      if (is_uneven[index]) return;
      const WinogradArgs args{tile_,
                              channels.size(),
                              {0, std::min(tile_, w.height.output - row)},
                              {0, std::min(tile_, w.width.output - column)},
                              w.width.output};
      const int64_t pixel = (image * w.height.output + row) * w.width.output + column;
      micro_.winograd_output(args, {products + index * panels_.width(), product_plane_},
                             advanced(epilogue, pixel, channels.begin),
                             advanced(y, pixel, channels.begin));
    });
  }

  void convolve_directly(const Frame& frame, IndexRange tiles, const bool* is_uneven,
                         IndexRange panels) const {
    const Window& w = job_.window;
    for_each_tile(tiles, [&](int64_t index, int64_t image, int64_t top, int64_t left) {
      if (!is_uneven[index]) return;
      const int64_t pixels = std::min(tile_, w.width.output - left);
      for (int64_t row = top; row < std::min(top + tile_, w.height.output); ++row) {
        std::array<const float*, size_t{9} * 4> table;
        for (int64_t i = 0; i < 9 * pixels; ++i) {
          const int64_t y = w.height.source(row, i / pixels / 3);
          const int64_t x = w.width.source(left + i % pixels, i / pixels % 3);
          const int64_t source = (image * w.height.input + y) * w.width.input + x;
          table[i] = w.height.is_inside(y) && w.width.is_inside(x)
                         ? frame.in<float>(0) + source * job_.x_pitch
                         : zeros_.data();
        }
        const int64_t first = (image * w.height.output + row) * w.width.output + left;
        direct_panels_.multiply({.table = table.data(),
                                 .table_pitch = pixels,
                                 .segments = 9,
                                 .depth = job_.in_channels},
                                pixels, direct_weights_.get(frame, nullptr), panels,
                                advanced(job_.line_epilogue(frame, 0), first, 0),
                                advanced(job_.line_target(frame, 0), first));
      }
    });
  }

  const MicroKernels& micro_;
  ConvJob job_;
  int64_t tile_;
  int64_t points_;
  int64_t tiles_across_;
  int64_t tiles_down_;
  int64_t tiles_;
  int64_t padded_inputs_;
  Panels panels_;
  Panels direct_panels_;
  std::vector<float> zeros_;
  int64_t blocks_ = 1;
  int64_t panel_parts_ = 1;
  int64_t team_ = 1;
  int64_t input_plane_ = 0;
  int64_t product_plane_ = 0;
  ScratchArray<float> inputs_;
  ScratchArray<float> products_;
  ScratchArray<bool> is_uneven_;
  PackedWeights weights_;
  PackedWeights direct_weights_;
};

bool suits_tiles(const WindowAxis& axis) {
  // With more padding, a tile could lie wholly outside the image.
  return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1 && axis.pad_begin >= 0 &&
         axis.pad_begin <= 2 && axis.source(axis.output - 1, 0) < axis.input;
}

}  // namespace

bool suits_winograd(const ConvJob& job) {
  const Window& w = job.window;
  return job.constant_weights && !job.needs_direct_sums && job.groups == 1 &&
         job.has_dense_output() && suits_tiles(w.height) && suits_tiles(w.width) &&
         w.depth.kernel == 1 && w.depth.input == 1 && w.depth.output == 1 && w.depth.pad_begin == 0;
}

Kernel winograd_conv(const MicroKernels& micro, const ConvJob& job, int64_t tile, int threads) {
  ScratchPlan scratch;
  WinogradConv conv(micro, job, tile, threads, scratch);
  return {std::move(conv), tile == 2 ? "winograd 2x2" : "winograd 4x4", scratch.bytes(),
          job.packed_inputs()};
}

}  // namespace wrenlite::dnn::cpu
