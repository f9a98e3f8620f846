#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "dnn/core/budget.h"

namespace wrenlite::dnn::cpu {

/// Incremental quicksort of distinct values: the least k of n take O(n + k log k). It partitions
/// without branches, which on unordered data is several times as fast as std::sort.
template <class T>
class LazySort {
 public:
  explicit LazySort(std::span<T> values) : values_(values), ends_{std::ssize(values)} {}

  /// Puts the least `count` values in order. Those that are sorted already are not read again.
  void sort_first(int64_t count) {
    while (sorted_ < count) {
      const std::span part(values_.begin() + sorted_, values_.begin() + ends_[depth_]);
      if (part.size() > kLeastPartitioned && depth_ + 1 < kMaxDepth && budget_ > 0) {
        if (part.size() > kLongPart) checkpoint();
        budget_ -= std::ssize(part);
        ends_[++depth_] = sorted_ + partition(part);
        continue;
      }
      std::sort(part.begin(), part.end());
      // The pivot that ends this part is in its place too.
      sorted_ = ends_[depth_--] + 1;
    }
  }

 private:
  static constexpr size_t kLeastPartitioned = 4;
  static constexpr size_t kLongPart = 1 << 12;
  static constexpr int64_t kMaxDepth = 64;

  /// Returns the pivot's place.
  static int64_t partition(std::span<T> part) {
    T& low = part[part.size() / 4];
    T& middle = part[part.size() / 2];
    T& high = part[part.size() * 3 / 4];
    T& median = low < middle ? (middle < high ? middle
                                : low < high  ? high
                                              : low)
                             : (low < high      ? low
                                : middle < high ? high
                                                : middle);
    std::swap(median, part.back());
    const T pivot = part.back();
    T* boundary = part.data();
    for (T& value : part.first(part.size() - 1)) {
      const T moved = value;
      value = *boundary;
      *boundary = moved;
      boundary += moved < pivot;
    }
    std::swap(*boundary, part.back());
    return boundary - part.data();
  }

  std::span<T> values_;
  /// The pivots after the sorted values, the nearest last.
  std::array<int64_t, kMaxDepth> ends_;
  int64_t depth_ = 0;
  int64_t sorted_ = 0;
  /// Values that may yet be moved. Input that keeps giving bad pivots is left to std::sort.
  int64_t budget_ = kMaxDepth * std::ssize(values_);
};

}  // namespace wrenlite::dnn::cpu
