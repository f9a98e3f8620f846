#include "dnn/core/ranking.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "dnn/core/arithmetic.h"
#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/kernels.h"
#include "dnn/reference/lines.h"
#include "dnn/reference/ordered_key.h"

namespace wrenlite::dnn::cpu {
namespace {

// Loops over whole blocks have a fixed length, so the compiler vectorises them.
constexpr int64_t kBlock = 64;
constexpr int64_t kElementsPerTask = 1 << 14;

template <class Key>
constexpr Key kLastKey = std::numeric_limits<Key>::max();

/// Reads up to kBlock elements as keys, so that the algorithms are compiled for two types only.
template <class Key>
using KeyReader = void (*)(const void* x, int64_t first, int64_t stride, int64_t count, Key* keys);

template <class Key, class T>
void read_keys(const void* x, int64_t first, int64_t stride, int64_t count, Key* __restrict keys) {
  const T* source = static_cast<const T*>(x) + first;
  if (std::is_same_v<T, float> && stride == 1 && count == kBlock) {
    for (int64_t i = 0; i < kBlock; ++i) keys[i] = ordered_key<Key>(source[i]);
  } else {
    for (int64_t i = 0; i < count; ++i) keys[i] = ordered_key<Key>(source[i * stride]);
  }
}

template <class Key>
KeyReader<Key> key_reader(DType dtype) {
  return visit_dtype(dtype, []<class T>() -> KeyReader<Key> {
    if constexpr (sizeof(T) <= sizeof(Key)) return &read_keys<Key, T>;
    return nullptr;
  });
}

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
  explicit TopK(const TopKProblem& problem)
      : problem_(problem),
        read_(key_reader<Key>(problem.dtype)),
        flip_(problem.largest ? kLastKey<Key> : 0),
        capacity_(2 * problem.split.length) {}

  int64_t scratch_bytes(int threads) const {
    return checked_mul(capacity_ * std::min<int64_t>(threads, tasks()), sizeof(Ranked<Key>));
  }

  void operator()(const Frame& frame) const {
    const bool scratch_per_task = tasks() < frame.pool->threads();
    frame.pool->parallel_for(tasks(), [&](int64_t task, int thread) {
      auto* scratch = reinterpret_cast<Ranked<Key>*>(frame.scratch) +
                      capacity_ * (scratch_per_task ? task : thread);
      const int64_t end = std::min(lines(), (task + 1) * lines_per_task());
      for (int64_t line = task * lines_per_task(); line < end; ++line) {
        const int64_t first = line_start(line, problem_.split.length, problem_.split.inner);
        const Ranked<Key>* best = rank_line(frame.inputs[0], first, scratch);
        write(frame, first, line_start(line, problem_.count, problem_.split.inner), best);
      }
    });
  }

 private:
  int64_t lines() const { return problem_.split.outer * problem_.split.inner; }
  int64_t lines_per_task() const { return ceil_div(kElementsPerTask, problem_.split.length); }
  int64_t tasks() const { return ceil_div(lines(), lines_per_task()); }

  const Ranked<Key>* rank_line(const void* x, int64_t first, Ranked<Key>* items) const {
    const auto [outer, length, inner] = problem_.split;
    int64_t found = collect(x, first, inner, length, likely_bound(x, first, items), items);
    if (found < problem_.count) found = collect(x, first, inner, length, kLastKey<Key>, items);
    if (problem_.last_of_equals_first) std::reverse(items, items + found);
    // With fewer items, clearing the histograms would be most of a radix sort.
    constexpr int64_t kLeastForRadix = 512;
    if (problem_.count >= std::max(kLeastForRadix, found / 2))
      return radix_sort(items, items + length, found);
    bucket_sort(items, items + length, found, problem_.count);
    return items;
  }

  /// Estimates a threshold from a sample, as Floyd-Rivest selection does: nearly always, at least
  /// `count` keys are at or below it, and not many more.
  Key likely_bound(const void* x, int64_t first, Ranked<Key>* items) const {
    const auto [outer, length, inner] = problem_.split;
    // Odd, so that it is out of step with data whose period is a power of 2.
    const int64_t spacing = std::max<int64_t>(length / 2048, 16) | 1;
    const int64_t size = length / spacing;
    const double expected = static_cast<double>(problem_.count) / static_cast<double>(spacing);
    const auto rank = static_cast<int64_t>(expected + 2 * std::sqrt(expected) + 2);
    if (2 * rank > size) return kLastKey<Key>;
    collect(x, first, spacing * inner, size, kLastKey<Key>, items);
    bucket_sort(items, items + size, size, rank);
    return items[rank - 1].key;
  }

  /// Lists the elements whose keys are at most the bound, and returns how many there are.
  int64_t collect(const void* x, int64_t first, int64_t stride, int64_t length, Key bound,
                  Ranked<Key>* items) const {
    const Key flip = flip_;
    std::array<Key, kBlock> keys{};
    int64_t found = 0;
    for (int64_t start = 0; start < length; start += kBlock) {
      const int64_t size = std::min(kBlock, length - start);
      read_(x, first + start * stride, stride, size, keys.data());
      Key within = 0;
      for (const Key key : keys) within += (key ^ flip) <= bound ? 1 : 0;
      if (within == 0) continue;
      for (int64_t i = 0; i < size; ++i) {
        items[found] = {keys[i] ^ flip, static_cast<Key>(start + i)};
        found += (keys[i] ^ flip) <= bound ? 1 : 0;
      }
    }
    return found;
  }

  void write(const Frame& frame, int64_t from, int64_t to, const Ranked<Key>* best) const {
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

  TopKProblem problem_;
  KeyReader<Key> read_;
  /// Complements the keys if the largest are wanted, so that the order is always ascending.
  Key flip_;
  /// The items of scratch that one thread needs.
  int64_t capacity_;
};

template <class Key>
class ArgExtreme {
 public:
  explicit ArgExtreme(const ArgExtremeProblem& problem)
      : problem_(problem), read_(key_reader<Key>(problem.dtype)) {}

  void operator()(const Frame& frame) const {
    const AxisSplit& split = problem_.split;
    const int64_t grain = ceil_div(kElementsPerTask, split.length);
    frame.pool->parallel_ranges(split.outer * split.inner, grain, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        frame.out<int64_t>(0)[line] =
            find(frame.inputs[0], line_start(line, split.length, split.inner));
      }
    });
  }

 private:
  int64_t find(const void* x, int64_t first) const {
    const auto [outer, length, inner] = problem_.split;
    // The highest score wins. For a minimum, adding 1 wraps a NaN's key to 0, so that it still
    // wins.
    const Key shift = !problem_.largest && is_float(problem_.dtype) ? 1 : 0;
    const Key flip = problem_.largest ? 0 : kLastKey<Key>;
    std::array<Key, kBlock> keys;
    Key best = 0;
    int64_t winner = 0;
    for (int64_t start = 0; start < length; start += kBlock) {
      const int64_t size = std::min(kBlock, length - start);
      read_(x, first + start * inner, inner, size, keys.data());
      for (int64_t i = 0; i < size; ++i) {
        const Key score = (keys[i] + shift) ^ flip;
        if (score < best) continue;
        const bool is_nan = score == kLastKey<Key> && is_float(problem_.dtype);
        if (score > best || (is_nan ? problem_.last_of_nans : problem_.last_of_equals)) {
          best = score;
          winner = start + i;
        }
      }
    }
    return winner;
  }

  ArgExtremeProblem problem_;
  KeyReader<Key> read_;
};

bool fits_32_bits(DType dtype, const AxisSplit& split) {
  return element_bytes(dtype) <= 4 && split.length <= kLastKey<uint32_t>;
}

}  // namespace

Kernel TunedKernels::top_k(const TopKProblem& problem, int threads) const {
  require_top_k_user();
  const auto make = [&](const auto& run) {
    return Kernel{run, "top_k", run.scratch_bytes(threads)};
  };
  if (fits_32_bits(problem.dtype, problem.split)) return make(TopK<uint32_t>(problem));
  return make(TopK<uint64_t>(problem));
}

Kernel TunedKernels::arg_extreme(const ArgExtremeProblem& problem) const {
  require_selected<"operator", "ArgExtreme">();
  if (fits_32_bits(problem.dtype, problem.split)) return {ArgExtreme<uint32_t>(problem), "arg"};
  return {ArgExtreme<uint64_t>(problem), "arg"};
}

}  // namespace wrenlite::dnn::cpu
