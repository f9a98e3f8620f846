#pragma once

#include "dnn/core/score_rules.h"
#include "dnn/cuda/threads/along_axis.h"
#include "dnn/cuda/threads/indexing.h"

/// The kernels of dnn/core/attention.h. A row is one query of one head.
namespace wrenlite::dnn::cuda {

/// Finds which keys a row sees, and what becomes of its products with them.
struct Masking {
  struct Row {
    const ScoreRules& rules;
    const float* mask;
    const uint8_t* flags;
    IndexRange keys;

    WRENLITE_HOST_DEVICE float score(float product, uint32_t key) const {
      float value = product * rules.scale;
      if (rules.softcap > 0) value = rules.softcap * std::tanh(value / rules.softcap);
      const bool is_filled = flags != nullptr && (flags[key] != 0) == rules.fills_if;
      if (is_filled) value = rules.fill;
      return mask == nullptr || (is_filled && rules.fills_last) ? value : value + mask[key];
    }

    /// `total` is the softmax's denominator.
    WRENLITE_HOST_DEVICE bool gives_zeros(float total) const {
      return keys.begin == keys.end || (!(total > 0) && rules.zeroes_row(flags, mask, keys));
    }
  };

  ScoreRules rules;
  int64_t keys;
  /// Over the rows, the mask and the flags.
  Walk masks;
  /// Over the rows, the query's number, the key counts and the first positions.
  Walk numbers;
  const float* mask = nullptr;
  const uint8_t* flags = nullptr;
  const int64_t* key_counts = nullptr;
  const int64_t* first_positions = nullptr;

  WRENLITE_HOST_DEVICE Row operator[](uint32_t row) const {
    const int64_t reach = ScoreRules::kFar;
    const Walk::Offsets in = masks.at(row);
    const Walk::Offsets at = numbers.at(row);
    const int64_t count = key_counts != nullptr ? key_counts[at[2]] : keys;
    const int64_t first = first_positions != nullptr ? first_positions[at[3]] : 0;
    return {rules, mask != nullptr ? mask + in[1] : nullptr,
            flags != nullptr ? flags + in[2] : nullptr,
            rules.keys_seen(std::clamp(first, -reach, reach) + at[1],
                            std::clamp<int64_t>(count, 0, keys))};
  }
};

/// A team per row of dense products, which it turns into shares.
struct MaskedSoftmax {
  Masking masking;
  float* products = nullptr;

  template <class Team>
  WRENLITE_HOST_DEVICE void operator()(const Team& team, uint32_t index) const {
    const Masking::Row row = masking[index];
    const uint32_t first = row.keys.begin;
    const uint32_t seen = row.keys.end - first;
    float* const x = products + index * masking.keys;
    const auto score = [&](uint32_t i) {
      return x[first + i] = row.score(x[first + i], first + i);
    };
    const float largest = team.reduce(seen, float{formula::kLowest<float>}, score, Larger());
    const auto power = [&](uint32_t i) { return x[first + i] = std::exp(x[first + i] - largest); };
    const float total = team.reduce(seen, 0.0F, power, Add());
    const bool is_zero = row.gives_zeros(total);
    team.for_each(masking.keys, [&](uint32_t key) {
      x[key] = is_zero || key - first >= seen ? 0 : x[key] / total;
    });
  }
};

/// A team per row, with an online softmax over blocks of keys. It reads the keys and values where
/// they lie, and only those that the row sees.
struct Attend {
  Masking masking;
  /// Over the rows, q and y; over the rows, k and v.
  Walk rows;
  Walk heads;
  uint32_t depth;
  uint32_t width;
  /// Along a key or a value, and from one to the next.
  std::array<int32_t, 2> k_strides;
  std::array<int32_t, 2> v_strides;
  uint32_t block;
  /// `block` for each row.
  float* all_shares = nullptr;
  float* y = nullptr;
  const float* q = nullptr;
  const float* k = nullptr;
  const float* v = nullptr;

  template <class Team>
  WRENLITE_HOST_DEVICE void operator()(const Team& team, uint32_t index) const {
    constexpr float kShut = formula::kLowest<float>;
    const Masking::Row row = masking[index];
    const Walk::Offsets at = rows.at(index);
    const Walk::Offsets head = heads.at(index);
    float* const shares = all_shares + uint64_t{index} * block;
    float* const sums = y + at[2];
    team.for_each(width, [&](uint32_t e) { sums[e] = 0; });
    float largest = kShut;
    float total = 0;
    for (int64_t first = row.keys.begin; first < row.keys.end; first += block) {
      const uint32_t count = std::min<int64_t>(block, row.keys.end - first);
      const auto score = [&](uint32_t i) {
        const float* key = k + head[1] + (first + i) * k_strides[1];
        float product = 0;
        for (uint32_t d = 0; d < depth; ++d, key += k_strides[0]) product += q[at[1] + d] * *key;
        return shares[i] = row.score(product, first + i);
      };
      const float before = largest;
      largest = team.reduce(count, before, score, Larger());
      // Keys that are all shut so far must not make NaN of those to come.
      const float shift = largest == kShut ? 0 : largest;
      const float decay = std::exp(before - shift);
      const auto power = [&](uint32_t i) { return shares[i] = std::exp(shares[i] - shift); };
      total = total * decay + team.reduce(count, 0.0F, power, Add());
      team.for_each(width, [&](uint32_t e) {
        const float* value = v + head[2] + int64_t{e} * v_strides[0] + first * v_strides[1];
        float sum = 0;
        for (uint32_t i = 0; i < count; ++i, value += v_strides[1]) sum += shares[i] * *value;
        sums[e] = sums[e] * decay + sum;
      });
    }
    const bool is_zero = row.gives_zeros(total);
    team.for_each(width, [&](uint32_t e) { sums[e] = is_zero ? 0 : sums[e] / total; });
  }
};

/// A thread per pair of a row, and per element after the pairs.
struct Rotate {
  /// Over the rows of y and of x, and their positions.
  Walk rows;
  Divisor threads_per_row;
  uint32_t pairs;
  int32_t angles;
  bool interleaved;
  BadIndex* bad_index;
  float* y = nullptr;
  const float* x = nullptr;
  const float* cosines = nullptr;
  const float* sines = nullptr;
  const int64_t* positions = nullptr;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const uint32_t i = threads_per_row.take_from(thread);
    const Walk::Offsets at = rows.at(thread);
    const float* const from = x + at[1];
    float* const to = y + at[0];
    if (i >= pairs) {
      to[pairs + i] = from[pairs + i];
      return;
    }
    const int64_t position = positions[at[2]];
    if (position < -angles || position >= angles) return bad_index->report(position, angles);
    const int64_t angle = (position < 0 ? position + angles : position) * pairs + i;
    const uint32_t first = interleaved ? 2 * i : i;
    const uint32_t second = first + (interleaved ? 1 : pairs);
    const float a = from[first];
    const float b = from[second];
    to[first] = a * cosines[angle] - b * sines[angle];
    to[second] = a * sines[angle] + b * cosines[angle];
  }
};

/// A thread per element of some steps of a cache's next value. It is that of the old cache before
/// the update, that of the update, or zero.
struct WriteCache {
  /// Over the threads, and the elements of y, the cache and the update as if at step 0.
  Walk elements;
  /// Over the threads, the batch entry and the step.
  Walk places;
  /// From step to step in y, the cache and the update.
  std::array<int32_t, 3> pitches;
  int32_t cache_steps;
  int32_t update_steps;
  int32_t steps;
  /// The step of the first threads, unless they start at their entry's update.
  int32_t first_step;
  bool starts_at_update;
  int size;
  BadIndex* bad_index;
  void* y = nullptr;
  const void* cache = nullptr;
  const void* update = nullptr;
  const int64_t* first_positions = nullptr;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const Walk::Offsets at = elements.at(thread);
    const Walk::Offsets place = places.at(thread);
    const int64_t position = first_positions[place[1]];
    if (position < 0 || position > steps - update_steps)
      return bad_index->report(position, steps - update_steps + 1);
    const auto first = static_cast<int32_t>(position);
    const int32_t step = place[2] + (starts_at_update ? first : first_step);
    const int32_t to = at[1] + step * pitches[0];
    if (step >= first && step < first + update_steps) {
      move_element(size, y, to, update, at[3] + (step - first) * pitches[2]);
    } else if (step < first && step < cache_steps) {
      move_element(size, y, to, cache, at[2] + step * pitches[1]);
    } else {
      for (int i = 0; i < size; ++i) static_cast<uint8_t*>(y)[int64_t{to} * size + i] = 0;
    }
  }
};

}  // namespace wrenlite::dnn::cuda
