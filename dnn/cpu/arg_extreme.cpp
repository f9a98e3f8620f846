#include <array>

#include "dnn/core/ranking.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/kernels.h"
#include "dnn/cpu/keys.h"
#include "dnn/cpu/slabs.h"

namespace wrenlite::dnn::cpu {
namespace {

template <class Key>
class ArgExtreme {
 public:
  ArgExtreme(const MicroKernels& micro, const KeyLoops<Key>& loops, const ArgExtremeProblem& p)
      : micro_(micro),
        loops_(loops),
        split_(p.split),
        format_(key_format<Key>(p.dtype, p.largest)),
        ties_{p.last_of_equals, is_float(p.dtype) ? p.last_of_nans : p.last_of_equals} {}

  void operator()(const Frame& frame) const {
    if (split_.inner > 1) {
      return for_each_strip(split_, frame, [&](int64_t outer, IndexRange columns) {
        down_columns(frame, outer, columns);
      });
    }
    int64_t step = std::clamp<int64_t>(kKeysPerBlock / split_.length, 1, kStripColumns);
    if (step > kKeyPadding) step -= step % kKeyPadding;
    for_each_slab(split_, frame, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; row += step) {
        if (step == 1) {
          along_long_row(frame, row);
        } else {
          along_rows(frame, row, std::min(step, end - row));
        }
      }
    });
  }

 private:
  using Block = std::array<Key, kKeysPerBlock + kKeyPadding>;
  using Strip = std::array<Key, kStripColumns + kKeyPadding>;

  void read(const Frame& frame, int64_t first, Key* keys, int64_t count) const {
    loops_.read(format_, frame.in<std::byte>(0) + first * format_.element_bytes, keys, count);
  }

  void along_long_row(const Frame& frame, int64_t row) const {
    alignas(kBufferAlignment) Block keys;
    Key best = std::numeric_limits<Key>::min();
    int64_t winner = 0;
    for (int64_t start = 0; start < split_.length; start += kKeysPerBlock) {
      const int64_t count = std::min(kKeysPerBlock, split_.length - start);
      read(frame, row * split_.length + start, keys.data(), count);
      Key key = 0;
      Key place = 0;
      loops_.best_of_rows({keys.data()}, 1, count, ties_, best, &key, &place);
      const bool wins_tie =
          key == std::numeric_limits<Key>::max() ? ties_.last_of_highest : ties_.last_of_equals;
      if (key < best || (key == best && !wins_tie)) continue;
      best = key;
      winner = start + place;
    }
    frame.out<int64_t>(0)[row] = winner;
  }

  void along_rows(const Frame& frame, int64_t first, int64_t rows) const {
    const int64_t length = split_.length;
    alignas(kBufferAlignment) Block keys;
    Strip best;
    Strip places;
    read(frame, first * length, keys.data(), rows * length);
    // Searching a vector's lanes takes longer than transposing a short row.
    if (sizeof(Key) == sizeof(float) && rows >= kKeyPadding) {
      alignas(kBufferAlignment) Block columns;
      micro_.transpose({reinterpret_cast<const float*>(keys.data()), length},
                       {reinterpret_cast<float*>(columns.data()), rows}, rows, length);
      loops_.best_of_columns({columns.data(), rows}, {0, length}, rows, ties_, best.data(),
                             places.data());
    } else {
      loops_.best_of_rows({keys.data(), length}, rows, length, ties_,
                          std::numeric_limits<Key>::min(), best.data(), places.data());
    }
    std::copy_n(places.data(), rows, frame.out<int64_t>(0) + first);
  }

  void down_columns(const Frame& frame, int64_t outer, IndexRange columns) const {
    const auto [slabs, length, inner] = split_;
    const int64_t width = columns.size();
    alignas(kBufferAlignment) Block keys;
    alignas(kBufferAlignment) Strip best;
    alignas(kBufferAlignment) Strip places;
    for (int64_t first = 0; first < length; first += kKeysPerBlock / width) {
      const int64_t rows = std::min(kKeysPerBlock / width, length - first);
      const int64_t run = width == inner ? rows : 1;
      for (int64_t row = 0; row < rows; row += run) {
        read(frame, (outer * length + first + row) * inner + columns.begin,
             keys.data() + row * width, run * width);
      }
      loops_.best_of_columns({keys.data(), width}, {first, first + rows}, width, ties_, best.data(),
                             places.data());
    }
    std::copy_n(places.data(), width, frame.out<int64_t>(0) + outer * inner + columns.begin);
  }

  const MicroKernels& micro_;
  const KeyLoops<Key>& loops_;
  AxisSplit split_;
  KeyFormat format_;
  TieBreak ties_;
};

}  // namespace

Kernel TunedKernels::arg_extreme(const ArgExtremeProblem& problem) const {
  require_selected<"operator", "ArgExtreme">();
  if (!keys_can_index(problem.split)) return ReferenceKernels::arg_extreme(problem);
  if (element_bytes(problem.dtype) == 8)
    return {ArgExtreme(micro_, *micro_.axes->wide_keys, problem), "arg"};
  return {ArgExtreme(micro_, *micro_.axes->narrow_keys, problem), "arg"};
}

}  // namespace wrenlite::dnn::cpu
