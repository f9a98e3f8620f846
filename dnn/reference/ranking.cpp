#include "dnn/reference/ranking.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>

#include "dnn/core/arithmetic.h"

namespace wrenlite::dnn {
namespace {

// Loops over whole blocks have a fixed length, so the compiler vectorises them.
constexpr int64_t kBlock = 64;
constexpr int64_t kElementsPerTask = 1 << 14;

template <class Key>
constexpr Key kLastKey = std::numeric_limits<Key>::max();

/// An unsigned integer that compares as `value` does, with NaN last.
template <class Key, class T>
Key ordered_key(T value) {
  constexpr Key kSign = Key{1} << (8 * sizeof(Key) - 1);
  if constexpr (std::is_unsigned_v<T>) {
    return value;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<Key>(std::make_signed_t<Key>{value}) ^ kSign;
  } else {
    using Float = std::conditional_t<sizeof(Key) == sizeof(float), float, double>;
    constexpr Key kInfinity = std::bit_cast<Key>(std::numeric_limits<Float>::infinity());
    const Key bits = std::bit_cast<Key>(static_cast<Float>(value));
    const Key magnitude = bits & ~kSign;
    const Key key = (bits & kSign) != 0 ? kSign - magnitude : kSign + magnitude;
    return magnitude > kInfinity ? kLastKey<Key> : key;
  }
}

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

/// The offset of a line's first element, in a tensor whose lines have this length.
int64_t line_start(int64_t line, int64_t length, int64_t inner) {
  return line / inner * length * inner + line % inner;
}

/// Both fields are complemented as needed, so that the wanted order is always ascending.
template <class Key>
struct Ranked {
  Key key;
  Key index;

  bool operator<(const Ranked& other) const {
    if constexpr (sizeof(Key) == sizeof(uint32_t)) {
      return (uint64_t{key} << 32 | index) < (uint64_t{other.key} << 32 | other.index);
    }
    return key != other.key ? key < other.key : index < other.index;
  }
};

/// A stable sort by key. Returns whichever of the two arrays holds the result.
template <class Key>
Ranked<Key>* radix_sort(Ranked<Key>* items, Ranked<Key>* spare, int64_t count) {
  constexpr int kDigitBits = 11;
  constexpr Key kDigitMask = (1 << kDigitBits) - 1;
  for (size_t shift = 0; shift < 8 * sizeof(Key); shift += kDigitBits) {
    const auto digit = [&](int64_t i) { return items[i].key >> shift & kDigitMask; };
    std::array<Key, kDigitMask + 1> places{};
    for (int64_t i = 0; i < count; ++i) ++places[digit(i)];
    if (places[digit(0)] == count) continue;
    std::exclusive_scan(places.begin(), places.end(), places.begin(), Key{0});
    for (int64_t i = 0; i < count; ++i) spare[places[digit(i)]++] = items[i];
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
        key_flip_(problem.largest ? kLastKey<Key> : 0),
        index_flip_(problem.last_of_equals_first ? kLastKey<Key> : 0),
        sorts_all_(problem.split.length >= kLeastRadixLength &&
                   problem.count >= problem.split.length / 16),
        capacity_(sorts_all_ ? 2 * problem.split.length : 2 * problem.count + 2 * kBlock) {}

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
        const Ranked<Key>* best = sorts_all_ ? sort_all(frame.inputs[0], first, scratch)
                                             : select(frame.inputs[0], first, scratch);
        write(frame, first, line_start(line, problem_.count, problem_.split.inner), best);
      }
    });
  }

 private:
  // Below this, clearing the histograms costs more than comparisons do.
  static constexpr int64_t kLeastRadixLength = 256;

  int64_t lines() const { return problem_.split.outer * problem_.split.inner; }
  int64_t lines_per_task() const { return ceil_div(kElementsPerTask, problem_.split.length); }
  int64_t tasks() const { return ceil_div(lines(), lines_per_task()); }

  Ranked<Key> ranked(Key key, int64_t index) const {
    return {key ^ key_flip_, static_cast<Key>(index) ^ index_flip_};
  }

  const Ranked<Key>* sort_all(const void* x, int64_t first, Ranked<Key>* items) const {
    const auto [outer, length, inner] = problem_.split;
    std::array<Key, kBlock> keys{};
    for (int64_t start = 0; start < length; start += kBlock) {
      const int64_t size = std::min(kBlock, length - start);
      read_(x, first + start * inner, inner, size, keys.data());
      for (int64_t i = 0; i < size; ++i) items[start + i] = ranked(keys[i], start + i);
    }
    if (problem_.last_of_equals_first) std::reverse(items, items + length);
    return radix_sort(items, items + length, length);
  }

  /// Collects the elements that beat the worst one kept so far, and halves them when they fill
  /// the scratch. Most blocks have no such element.
  const Ranked<Key>* select(const void* x, int64_t first, Ranked<Key>* items) const {
    const auto [outer, length, inner] = problem_.split;
    const int64_t count = problem_.count;
    std::array<Key, kBlock> keys{};
    Key bound = kLastKey<Key>;
    int64_t kept = 0;
    for (int64_t start = 0; start < length; start += kBlock) {
      const int64_t size = std::min(kBlock, length - start);
      read_(x, first + start * inner, inner, size, keys.data());
      Key candidates = 0;
      for (const Key key : keys) candidates += (key ^ key_flip_) <= bound ? 1 : 0;
      if (candidates == 0) continue;
      for (int64_t i = 0; i < size; ++i) {
        items[kept] = ranked(keys[i], start + i);
        kept += items[kept].key <= bound ? 1 : 0;
      }
      if (kept + kBlock <= capacity_) continue;
      std::nth_element(items, items + count - 1, items + kept);
      bound = items[count - 1].key;
      kept = count;
    }
    std::nth_element(items, items + count - 1, items + kept);
    std::sort(items, items + count);
    return items;
  }

  void write(const Frame& frame, int64_t from, int64_t to, const Ranked<Key>* best) const {
    const int64_t inner = problem_.split.inner;
    const int64_t count = problem_.count;
    const auto index = [best, flip = index_flip_](int64_t i) {
      return static_cast<int64_t>(best[i].index ^ flip);
    };
    visit_element_size(problem_.dtype, [&]<class T>() {
      const T* x = frame.in<T>(0) + from;
      T* values = frame.out<T>(0) + to;
      for (int64_t i = 0; i < count; ++i) values[i * inner] = x[index(i) * inner];
    });
    if (auto* indices = frame.out<int64_t>(1)) {
      for (int64_t i = 0; i < count; ++i) indices[to + i * inner] = index(i);
    }
  }

  TopKProblem problem_;
  KeyReader<Key> read_;
  Key key_flip_;
  Key index_flip_;
  bool sorts_all_;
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
    // Scores are such that the highest wins. Adding 1 takes a NaN's key round to 0.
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

Kernel top_k(const TopKProblem& problem, int threads) {
  const auto make = [&](const auto& run) {
    return Kernel{run, "top_k", run.scratch_bytes(threads)};
  };
  if (fits_32_bits(problem.dtype, problem.split)) return make(TopK<uint32_t>(problem));
  return make(TopK<uint64_t>(problem));
}

Kernel arg_extreme(const ArgExtremeProblem& problem) {
  if (fits_32_bits(problem.dtype, problem.split)) return {ArgExtreme<uint32_t>(problem), "arg"};
  return {ArgExtreme<uint64_t>(problem), "arg"};
}

}  // namespace wrenlite::dnn
