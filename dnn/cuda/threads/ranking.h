#pragma once

#include "dnn/cuda/threads/elements.h"
#include "dnn/cuda/threads/walk.h"
#include "dnn/reference/ordered_key.h"

namespace wrenlite::dnn::cuda {

/// An element's place in the wanted order, where the least comes first. No two of a line are equal.
struct Rank {
  uint64_t key;
  /// The element's index, inverted if the last of equals comes first.
  uint32_t tie;

  static constexpr Rank last() { return {UINT64_MAX, UINT32_MAX}; }
  constexpr uint32_t index() const { return tie > INT32_MAX ? ~tie : tie; }
  constexpr bool precedes(const Rank& other) const {
    return key != other.key ? key < other.key : tie < other.tie;
  }
};

/// The lines to rank, and where their `count` best elements go.
struct Ranking {
  Lines lines;
  uint32_t count;
  int size;
  bool largest;
  /// Otherwise NaN counts as the largest value.
  bool nan_wins;
  bool last_of_equals;
  bool last_of_nans;
  Source x;
  /// Either may be null.
  void* values;
  int64_t* indices;

  WRENLITE_HOST_DEVICE Rank rank(const Lines::Part& line, uint32_t i) const {
    const uint32_t place = lines.offset(line, i);
    const uint64_t key = is_float(x.dtype)       ? ordered_key<uint64_t>(x.load<double>(place))
                         : x.dtype == DType::u64 ? x.at<uint64_t>(place)
                                                 : ordered_key<uint64_t>(x.load<int64_t>(place));
    const bool is_nan = is_float(x.dtype) && key == UINT64_MAX;
    const uint32_t tie = (is_nan ? last_of_nans : last_of_equals) ? ~i : i;
    if (is_nan && nan_wins) return {0, tie};
    return {largest ? ~key : key, tie};
  }

  WRENLITE_HOST_DEVICE void award(const Lines::Part& line, uint32_t place, Rank winner) const {
    const uint32_t to = lines.offset(line, place, count);
    if (indices != nullptr) indices[to] = winner.index();
    if (values == nullptr) return;
    move_element(size, values, to, x.data, lines.offset(line, winner.index()));
  }
};

/// A team per line, which reads it once for each of a few places.
struct SelectBest {
  Ranking ranking;

  template <class Team>
  WRENLITE_HOST_DEVICE void operator()(const Team& team, uint32_t index) const {
    const Lines::Part line = ranking.lines[index];
    Rank winner{};
    for (uint32_t place = 0; place < ranking.count; ++place) {
      const auto contender = [&](uint32_t i) {
        const Rank rank = ranking.rank(line, i);
        return place == 0 || winner.precedes(rank) ? rank : Rank::last();
      };
      winner = team.reduce(line.size, Rank::last(), contender,
                           [](Rank a, Rank b) { return a.precedes(b) ? a : b; });
      if (team.leads()) ranking.award(line, place, winner);
    }
  }
};

/// Batcher's bitonic sort, over lines of ranks that are padded to a power of two.
struct SortingNetwork {
  Rank* ranks;
  uint32_t padded_length;

  /// One comparison of the stage that merges runs of `run` ranks. Pairs count through all lines.
  WRENLITE_HOST_DEVICE void order_pair(uint32_t pair, uint32_t run, uint32_t distance) const {
    const uint32_t low = 2 * pair - (pair & (distance - 1));
    const bool ascends = (low & (padded_length - 1) & run) == 0;
    const Rank first = ranks[low];
    const Rank second = ranks[low + distance];
    if (second.precedes(first) != ascends) return;
    ranks[low] = second;
    ranks[low + distance] = first;
  }
};

/// A thread per padded rank: it writes the rank before the sort, or awards its place afterwards.
struct TransferRanks {
  Ranking ranking;
  SortingNetwork network;
  bool is_sorted;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const Lines::Part line = ranking.lines[thread / network.padded_length];
    const uint32_t i = thread & (network.padded_length - 1);
    if (!is_sorted) {
      network.ranks[thread] = i < line.size ? ranking.rank(line, i) : Rank::last();
    } else if (i < ranking.count) {
      ranking.award(line, i, network.ranks[thread]);
    }
  }
};

/// A thread per pair, for a stage whose pairs lie further apart than a tile.
struct SortAcrossTiles {
  SortingNetwork network;
  uint32_t run;
  uint32_t distance;

  WRENLITE_HOST_DEVICE void operator()(uint32_t pair) const {
    network.order_pair(pair, run, distance);
  }
};

/// A team per tile, for all the stages from `first_run` to `last_run` that stay inside one.
struct SortWithinTiles {
  SortingNetwork network;
  uint32_t tile_pairs;
  uint32_t first_run;
  uint32_t last_run;

  template <class Team>
  WRENLITE_HOST_DEVICE void operator()(const Team& team, uint32_t tile) const {
    for (uint32_t run = first_run; run <= last_run; run *= 2) {
      for (uint32_t distance = formula::minimum(run / 2, tile_pairs); distance > 0; distance /= 2) {
        team.for_each(tile_pairs, [&](uint32_t pair) {
          network.order_pair(tile * tile_pairs + pair, run, distance);
        });
      }
    }
  }
};

}  // namespace wrenlite::dnn::cuda
