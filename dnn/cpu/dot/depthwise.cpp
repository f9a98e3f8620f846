// The input lines under an output line are interleaved, so that a word holds one channel from
// several of them. A dot product then covers a column of the window: three for a 3x3 one.

#include <vector>

#include "dnn/cpu/dot/algorithm.h"

namespace wrenlite::dnn::cpu {
namespace {

// With more channels, a block of sums would have too few pixels to fill a tile.
constexpr int64_t kMaxBlockChannels = kBlockWords / 9;

class DepthwiseDot final : public DotAlgorithm {
 public:
  DepthwiseDot(const MicroKernels& micro, const DotInput& input, const ConvProblem& p, int threads,
               ScratchPlan& scratch)
      : input_(input),
        p_(p),
        lanes_(micro.lanes),
        window_lines_(p.window.depth.kernel * p.window.height.kernel),
        bands_(ceil_div(window_lines_, input.word_values())),
        band_words_(checked_mul(padded_extent(p.window.width), p.in_channels)),
        line_count_(p.batch * p.window.depth.output * p.window.height.output),
        team_(std::clamp<int64_t>(line_count_ / grain_for(p.window.width.output * p.in_channels), 1,
                                  threads)),
        interleaved_(scratch.add<Word>(checked_mul(bands_, band_words_) + lanes_, threads)),
        blank_line_(scratch.add<uint8_t>(p.window.width.input * p.x_pitch, threads)) {
    p_.constant_weights = {};
    const WindowAxis& width = p.window.width;
    for (int64_t band = 0; band < bands_; ++band) {
      for (int64_t tap = 0; tap < width.kernel; ++tap) {
        const int64_t word = band * band_words_ + tap * width.dilation * p.in_channels;
        segments_.push_back(word * int64_t{sizeof(Word)});
      }
    }
  }

  std::string packing() const override { return "depthwise"; }

  int64_t packed_words() const override {
    return checked_mul(round_up(p_.in_channels, lanes_), std::ssize(segments_));
  }

  Column column(int64_t output) const override {
    return {output / lanes_ * lanes_ * std::ssize(segments_) + output % lanes_, lanes_};
  }

  int64_t tap_value(int64_t tap) const override {
    const int64_t kernel = p_.window.width.kernel;
    const int64_t values = input_.word_values();
    return (tap / kernel / values * kernel + tap % kernel) * values + tap / kernel % values;
  }

  void run(const Frame& frame, const DotOperands& operands,
           FunctionRef<void(const SumBlock&)> finish) const override {
    for_each_task(frame, team_ > 1, team_, [&](int64_t task, int thread) {
      Word* bands = interleaved_.in(frame, thread);
      uint8_t* blank_line = blank_line_.in(frame, thread);
      std::fill_n(blank_line, p_.window.width.input * p_.x_pitch, operands.padding ^ input_.flip);
      fill_sides(bands, operands.padding);
      const IndexRange mine = part_of(line_count_, team_, task);
      for (int64_t line = mine.begin; line < mine.end; ++line) {
        interleave(static_cast<const uint8_t*>(operands.x), blank_line, line, bands);
        multiply_line(operands, bands, line, finish);
      }
    });
  }

 private:
  /// The pixels of a band that are not padding.
  IndexRange inside() const {
    const WindowAxis& width = p_.window.width;
    return {std::min(width.pad_begin, padded_extent(width)),
            std::min(width.pad_begin + width.input, padded_extent(width))};
  }

  void fill_sides(Word* bands, uint16_t padding) const {
    const auto fill = [&](Word* first, Word* last) {
      input_.fill(reinterpret_cast<uint8_t*>(first), (last - first) * input_.word_values(),
                  padding);
    };
    for (Word* band = bands; band < bands + bands_ * band_words_; band += band_words_) {
      fill(band, band + inside().begin * p_.in_channels);
      fill(band + inside().end * p_.in_channels, band + band_words_);
    }
  }

  void interleave(const uint8_t* x, const uint8_t* blank_line, int64_t line, Word* bands) const {
    const Window& w = p_.window;
    const int64_t plane = line / w.height.output;
    const int64_t values = input_.word_values();
    for (int64_t band = 0; band < bands_; ++band) {
      std::array<const uint8_t*, sizeof(Word)> lines{};
      for (int64_t i = 0; i < values; ++i) {
        // Lines past the window have weights of 0, so the last one will do for them.
        const int64_t tap = std::min(band * values + i, window_lines_ - 1);
        const int64_t z = w.depth.source(plane % w.depth.output, tap / w.height.kernel);
        const int64_t y = w.height.source(line % w.height.output, tap % w.height.kernel);
        lines[i] = blank_line;
        if (!w.depth.is_inside(z) || !w.height.is_inside(y)) continue;
        const int64_t source = (plane / w.depth.output * w.depth.input + z) * w.height.input + y;
        lines[i] = x + source * w.width.input * p_.x_pitch;
      }
      input_.dot->interleave(lines.data(), p_.x_pitch, inside().size(), p_.in_channels, input_.flip,
                             bands + band * band_words_ + inside().begin * p_.in_channels);
    }
  }

  void multiply_line(const DotOperands& operands, const Word* bands, int64_t line,
                     FunctionRef<void(const SumBlock&)> finish) const {
    alignas(kBufferAlignment) std::array<Word, kBlockWords> sums;
    const WindowAxis& width = p_.window.width;
    for (int64_t channel = 0; channel < p_.in_channels; channel += kMaxBlockChannels) {
      const IndexRange channels{channel, std::min(channel + kMaxBlockChannels, p_.in_channels)};
      const int64_t pitch = round_up(channels.size(), lanes_);
      const ByteSource x{reinterpret_cast<const uint8_t*>(bands + channel),
                         width.stride * p_.in_channels * int64_t{sizeof(Word)}};
      DotArgs args{.segments = segments_.data(),
                   .segment_count = std::ssize(segments_),
                   .weights = operands.weights + channel * std::ssize(segments_),
                   .start = operands.start + channel,
                   .vectors = pitch / lanes_,
                   .sums = sums.data()};
      const int64_t height = ceil_div(width.output, ceil_div(width.output, kBlockWords / pitch));
      for (int64_t first = 0; first < width.output; first += height) {
        args.x = advanced(x, first);
        args.rows = std::min(height, width.output - first);
        input_.dot->depthwise(args);
        const int64_t pixel = line * width.output + first;
        finish({{sums.data(), pitch}, {pixel, pixel + args.rows}, channels});
      }
    }
  }

  DotInput input_;
  ConvProblem p_;
  int64_t lanes_;
  int64_t window_lines_;
  /// A band is as many lines as fit in a word, interleaved, with padding at both sides.
  int64_t bands_;
  int64_t band_words_;
  int64_t line_count_;
  int64_t team_;
  ScratchArray<Word> interleaved_;
  ScratchArray<uint8_t> blank_line_;
  std::vector<int64_t> segments_;
};

}  // namespace

std::shared_ptr<const DotAlgorithm> depthwise_dot(const MicroKernels& micro, const DotInput& input,
                                                  const ConvProblem& p, int threads,
                                                  ScratchPlan& scratch) {
  return std::make_shared<DepthwiseDot>(micro, input, p, threads, scratch);
}

}  // namespace wrenlite::dnn::cpu
