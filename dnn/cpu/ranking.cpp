#include "dnn/core/ranking.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>

#include "dnn/core/axis_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/kernels.h"
#include "dnn/cpu/keys.h"
#include "dnn/cpu/work.h"
#include "dnn/reference/lines.h"

namespace wrenlite::dnn::cpu {
namespace {

template <class Key>
constexpr Key kLastKey = std::numeric_limits<Key>::max();

/// Its key is unsigned, and the lowest ranks first.
template <class Key>
struct Ranked {
  Key key;
  Key index;
};

/// Stable, and quick if no item is far from its place. `from` may be `to`.
template <class Key>
void insertion_sort(const Ranked<Key>* from, Ranked<Key>* to, int64_t size) {
  for (int64_t i = 0; i < size; ++i) {
    const Ranked<Key> item = from[i];
    int64_t place = i;
    for (; place > 0 && to[place - 1].key > item.key; --place) to[place] = to[place - 1];
    to[place] = item;
  }
}

/// Leaves the `wanted` first items of a stable sort by key at the start of `items`. It deals them
/// into buckets that divide the range of their keys evenly, and goes on only with those it needs.
template <class Key>
void bucket_sort(Ranked<Key>* items, Ranked<Key>* spare, int64_t size, int64_t wanted) {
  constexpr int64_t kFewItems = 16;
  constexpr uint64_t kMostBuckets = 8192 / sizeof(Key);
  if (size <= kFewItems) return insertion_sort(items, items, size);
  Key low = kLastKey<Key>;
  Key high = 0;
  for (int64_t i = 0; i < size; ++i) {
    low = std::min(low, items[i].key);
    high = std::max(high, items[i].key);
  }
  if (low == high) return;
  const uint64_t buckets = std::min(std::bit_ceil<uint64_t>(2 * size), kMostBuckets);
  const int shift = std::bit_width((high - low) / buckets);

  std::array<Key, kMostBuckets> ends;
  std::fill_n(ends.begin(), buckets, 0);
  for (int64_t i = 0; i < size; ++i) ++ends[(items[i].key - low) >> shift];
  std::exclusive_scan(ends.begin(), ends.begin() + buckets, ends.begin(), Key{0});
  for (int64_t i = 0; i < size; ++i) spare[ends[(items[i].key - low) >> shift]++] = items[i];

  int64_t begin = 0;
  for (size_t bucket = 0; begin < wanted; begin = ends[bucket++]) {
    const int64_t held = ends[bucket] - begin;
    if (held > kFewItems)
      bucket_sort(spare + begin, items + begin, held, std::min(held, wanted - begin));
    if (held > kFewItems && begin + held > wanted) return insertion_sort(spare, items, wanted);
  }
  insertion_sort(spare, items, begin);
}

/// A stable sort of all items, which has no branches to mispredict. Returns whichever of the two
/// arrays holds the result.
template <class Key>
const Ranked<Key>* radix_sort(Ranked<Key>* items, Ranked<Key>* spare, int64_t size) {
  constexpr int kDigitBits = 11;
  constexpr Key kDigitMask = (1 << kDigitBits) - 1;
  for (size_t shift = 0; shift < 8 * sizeof(Key); shift += kDigitBits) {
    const auto digit = [&](int64_t i) { return items[i].key >> shift & kDigitMask; };
    std::array<Key, kDigitMask + 1> places{};
    for (int64_t i = 0; i < size; ++i) ++places[digit(i)];
    if (places[digit(0)] == size) continue;
    std::exclusive_scan(places.begin(), places.end(), places.begin(), Key{0});
    for (int64_t i = 0; i < size; ++i) spare[places[digit(i)]++] = items[i];
    std::swap(items, spare);
  }
  return items;
}

template <class Key>
class TopK {
 public:
  TopK(const KeyLoops<Key>& loops, const TopKProblem& problem, int threads)
      : loops_(loops), problem_(problem), format_(key_format<Key>(problem.dtype, problem.largest)) {
    format_.nan_ranks_first = problem.largest;
    const int64_t length = problem.split.length;
    const auto workers = static_cast<int>(std::min<int64_t>(threads, tasks()));
    keys_ = scratch_.add<Key>(length + kKeyPadding, workers);
    places_ = scratch_.add<Key>(length + kKeyPadding, workers);
    items_ = scratch_.add<Item>(checked_mul(2, length), workers);
  }

  int64_t scratch_bytes() const { return scratch_.bytes(); }

  void operator()(const Frame& frame) const {
    const bool scratch_per_task = tasks() < frame.pool->threads();
    frame.pool->parallel_for(tasks(), [&](int64_t task, int thread) {
      const int worker = scratch_per_task ? static_cast<int>(task) : thread;
      const Line own{keys_.in(frame, worker), places_.in(frame, worker), items_.in(frame, worker)};
      const int64_t end = std::min(lines(), (task + 1) * lines_per_task());
      for (int64_t line = task * lines_per_task(); line < end; ++line) {
        const int64_t first = line_start(line, problem_.split.length, problem_.split.inner);
        read(frame, first, own);
        const int64_t found =
            loops_.select(own.keys, problem_.split.length, lower_bound(own), own.places);
        if (problem_.last_of_equals_first) std::reverse(own.places, own.places + found);
        write(frame, first, line_start(line, problem_.count, problem_.split.inner),
              rank(own, found));
      }
    });
  }

 private:
  using Unsigned = std::make_unsigned_t<Key>;
  using Item = Ranked<Unsigned>;

  // Up to here, comparing all pairs in vectors is faster than a sort with branches.
  static constexpr int64_t kMostToCount = 512 / sizeof(Key);
  static constexpr int64_t kElementsPerTask = 1 << 14;

  /// One thread's memory.
  struct Line {
    Key* keys;
    Key* places;
    Item* items;
  };

  int64_t lines() const { return problem_.split.outer * problem_.split.inner; }
  int64_t lines_per_task() const { return ceil_div(kElementsPerTask, problem_.split.length); }
  int64_t tasks() const { return ceil_div(lines(), lines_per_task()); }

  void read(const Frame& frame, int64_t first, const Line& line) const {
    const AxisSplit& split = problem_.split;
    const void* x = frame.in<std::byte>(0) + first * format_.element_bytes;
    if (split.inner > 1) {
      visit_element_size(problem_.dtype, [&]<class T>() {
        T* gathered = reinterpret_cast<T*>(line.items);
        for (int64_t i = 0; i < split.length; ++i)
          gathered[i] = static_cast<const T*>(x)[i * split.inner];
      });
      x = line.items;
    }
    loops_.read(format_, x, line.keys, split.length);
  }

  /// A key that at least `count` others reach, and seldom many more. It deals the keys into twice
  /// as many groups, and takes the count-th highest of the groups' best.
  Key lower_bound(const Line& line) const {
    const int64_t groups = round_up(2 * problem_.count, kKeyPadding);
    const int64_t rows = problem_.split.length / groups;
    if (rows < 2) return std::numeric_limits<Key>::min();
    // With two rows or more, there is room for these.
    const Line best{line.places, line.places + groups, line.items};
    const int64_t band = std::max<int64_t>(8, kKeysPerBlock / groups);
    for (int64_t row = 0; row < rows; row += band) {
      loops_.best_of_columns({line.keys + row * groups, groups}, {row, std::min(row + band, rows)},
                             groups, {}, best.keys, best.places);
    }
    std::iota(best.places, best.places + groups, 0);
    return best.keys[rank(best, groups)[problem_.count - 1].index];
  }

  /// A stable sort of the keys at the first `size` places, of which only `count` items are valid.
  const Item* rank(const Line& line, int64_t size) const {
    if (size <= kMostToCount) return rank_by_counting(line, size);
    for (int64_t i = 0; i < size; ++i) {
      const Key place = line.places[i];
      line.items[i] = {static_cast<Unsigned>(line.keys[place] ^ std::numeric_limits<Key>::max()),
                       static_cast<Unsigned>(place)};
    }
    // With fewer items, clearing the histograms would be most of a radix sort.
    constexpr int64_t kLeastForRadix = 512;
    if (problem_.count >= std::max(kLeastForRadix, size / 2))
      return radix_sort(line.items, line.items + size, size);
    bucket_sort(line.items, line.items + size, size, problem_.count);
    return line.items;
  }

  const Item* rank_by_counting(const Line& line, int64_t size) const {
    std::array<Key, kMostToCount + kKeyPadding> keys{};
    std::array<Key, kMostToCount + kKeyPadding> higher;
    std::array<uint8_t, kMostToCount> earlier_equals{};
    for (int64_t i = 0; i < size; ++i) keys[i] = line.keys[line.places[i]];
    loops_.count_higher(keys.data(), size, higher.data());
    for (int64_t i = 0; i < size; ++i)
      line.items[higher[i] + earlier_equals[higher[i]]++].index = line.places[i];
    return line.items;
  }

  void write(const Frame& frame, int64_t from, int64_t to, const Item* best) const {
    const int64_t inner = problem_.split.inner;
    const int64_t count = problem_.count;
    visit_element_size(problem_.dtype, [&]<class T>() {
      const T* x = frame.in<T>(0) + from;
      T* values = frame.out<T>(0) + to;
      for (int64_t i = 0; i < count; ++i) values[i * inner] = x[best[i].index * inner];
    });
    if (auto* indices = frame.out<int64_t>(1)) {
      for (int64_t i = 0; i < count; ++i) indices[to + i * inner] = best[i].index;
    }
  }

  const KeyLoops<Key>& loops_;
  TopKProblem problem_;
  KeyFormat format_;
  ScratchPlan scratch_;
  ScratchArray<Key> keys_;
  ScratchArray<Key> places_;
  ScratchArray<Item> items_;
};

}  // namespace

Kernel TunedKernels::top_k(const TopKProblem& problem, int threads) const {
  require_top_k_user();
  if (!kRanks || !keys_can_index(problem.split)) return ReferenceKernels::top_k(problem, threads);
  const auto make = [&](const auto& loops) {
    const TopK run(loops, problem, threads);
    return Kernel{run, "top_k", run.scratch_bytes()};
  };
  const AxisLoops& loops = *micro_.axes;
  return element_bytes(problem.dtype) == 8 ? make(*loops.wide_keys) : make(*loops.narrow_keys);
}

}  // namespace wrenlite::dnn::cpu
