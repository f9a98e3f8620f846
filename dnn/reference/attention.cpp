#include "dnn/reference/attention.h"

#include <cstring>

#include "dnn/core/budget.h"
#include "dnn/core/indexing.h"
#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/reference/formulas.h"
#include "dnn/reference/kernels.h"

namespace wrenlite::dnn {
namespace {

// Less than this is not worth handing to another thread.
constexpr int64_t kBytesPerThread = 32 << 10;

/// `shares` has room for a row of scores.
void attend_row(const AttentionProblem& p, const AttentionHeads::Head& at, int64_t row,
                double* shares) {
  checkpoint();
  const ScoreRules& rules = p.rules;
  const float* q = at.q + row * row_stride(p.q);
  const float* mask = at.mask + row * row_stride(p.mask);
  const uint8_t* flags = p.flags ? at.flags + row * row_stride(*p.flags) : nullptr;
  const IndexRange keys = rules.keys_seen(at.first_position + row, at.key_count);
  double largest = formula::kLowest<double>;
  for (int64_t j = keys.begin; j < keys.end; ++j) {
    double score = 0;
    for (int64_t d = 0; d < p.q.shape.back(); ++d)
      score += double{q[d]} * at.k[d * row_stride(p.k) + j * p.k.strides.back()];
    score *= rules.scale;
    if (rules.softcap > 0) score = rules.softcap * std::tanh(score / rules.softcap);
    const bool is_filled = flags != nullptr && (flags[j] != 0) == rules.fills_if;
    if (is_filled) score = rules.fill;
    if (mask != nullptr && !(is_filled && rules.fills_last)) score += mask[j];
    // Rounded as the separate operators would, since a very negative mask swallows the score.
    shares[j] = static_cast<float>(score);
    largest = formula::maximum(largest, shares[j]);
  }
  double total = 0;
  for (int64_t j = keys.begin; j < keys.end; ++j)
    total += shares[j] = std::exp(shares[j] - largest);
  const bool is_zero =
      keys.size() == 0 || (std::isnan(total) && rules.zeroes_row(flags, mask, keys));
  for (int64_t e = 0; e < p.y.shape.back(); ++e) {
    double sum = 0;
    for (int64_t j = keys.begin; j < keys.end; ++j)
      sum += shares[j] * at.v[j * row_stride(p.v) + e * p.v.strides.back()];
    at.y[row * row_stride(p.y) + e] = is_zero ? 0 : static_cast<float>(sum / total);
  }
}

template <bool IsInterleaved>
void rotate_rows(const float* x, int64_t x_pitch, const float* cosines, const float* sines,
                 float* y, int64_t y_pitch, int64_t heads, int64_t pairs) {
  for (int64_t head = 0; head < heads; ++head, x += x_pitch, y += y_pitch) {
    for (int64_t i = 0; i < pairs; ++i) {
      const int64_t first = IsInterleaved ? 2 * i : i;
      const int64_t second = IsInterleaved ? first + 1 : first + pairs;
      const float a = x[first];
      const float b = x[second];
      y[first] = a * cosines[i] - b * sines[i];
      y[second] = a * sines[i] + b * cosines[i];
    }
  }
}

/// The steps of one head of a cache.
struct Steps {
  Steps(const void* tensor, const Layout& layout, int64_t entry, int64_t head)
      : bytes(layout.shape[3] * element_bytes(layout.dtype)),
        pitch(layout.strides[2] * element_bytes(layout.dtype)),
        data(static_cast<std::byte*>(const_cast<void*>(tensor)) +
             (entry * layout.strides[0] + head * layout.strides[1]) * element_bytes(layout.dtype)) {
  }

  /// Without a source, it writes zeros.
  void write(IndexRange steps, const Steps* source) const {
    const bool is_one_run = pitch == bytes && (source == nullptr || source->pitch == bytes);
    const int64_t run = is_one_run ? steps.size() : 1;
    for (int64_t i = 0; i < steps.size(); i += run) {
      std::byte* to = data + (steps.begin + i) * pitch;
      if (source == nullptr) {
        std::memset(to, 0, run * bytes);
      } else {
        std::memcpy(to, source->data + i * source->pitch, run * bytes);
      }
    }
  }

  int64_t bytes;
  int64_t pitch;
  std::byte* data;
};

void write_head(const CacheWriteProblem& p, const Frame& frame, int64_t entry, int64_t head) {
  const Steps cache(frame.inputs[0], p.cache, entry, head);
  const Steps update(frame.inputs[1], p.update, entry, head);
  const Steps y(frame.outputs[0], p.y, entry, head);
  const int64_t first = frame.in<int64_t>(2)[entry];
  const int64_t end = first + p.update.shape[2];
  const bool is_in_place = frame.inputs[0] == frame.outputs[0];
  const int64_t kept = is_in_place ? p.cache.shape[2] : std::min(first, p.cache.shape[2]);
  if (!is_in_place) y.write({0, kept}, &cache);
  y.write({kept, first}, nullptr);
  y.write({first, end}, &update);
  y.write({std::max(kept, end), p.y.shape[2]}, nullptr);
}

}  // namespace

Kernel ReferenceKernels::attention(const AttentionProblem& p, int) const {
  require_attention_user();
  const auto run = [p, heads = AttentionHeads(p)](const Frame& frame) {
    for (int64_t head = 0; head < heads.count(); ++head) {
      const AttentionHeads::Head at = heads.locate(frame, head);
      for (int64_t row = 0; row < p.queries(); ++row)
        attend_row(p, at, row, reinterpret_cast<double*>(frame.scratch));
    }
  };
  return {run, "reference", p.keys() * int64_t{sizeof(double)}};
}

Kernel rotary_with(const RotaryProblem& p, RotateRows rotate, std::string_view algorithm) {
  const auto run = [p, rotate](const Frame& frame) {
    const int64_t heads = p.y.shape[1];
    const int64_t steps = p.y.shape[2];
    const int64_t rest = p.y.shape[3] - 2 * p.pairs;
    const auto angle_of = [&](int64_t row) {
      const int64_t at = row / steps * p.position_strides[0] + row % steps * p.position_strides[1];
      return checked_index(frame.in<int64_t>(3)[at], p.angles);
    };
    // Here, because a task may not throw.
    for (int64_t row = 0; row < p.y.shape[0] * steps; ++row) angle_of(row);
    const int64_t grain = ceil_div(kBytesPerThread, heads * p.y.shape[3] * int64_t{sizeof(float)});
    frame.pool->parallel_ranges(p.y.shape[0] * steps, grain, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const float* x =
            frame.in<float>(0) + row / steps * p.x.strides[0] + row % steps * p.x.strides[2];
        float* y =
            frame.out<float>(0) + row / steps * p.y.strides[0] + row % steps * p.y.strides[2];
        const int64_t angle = angle_of(row) * p.pairs;
        rotate(x, p.x.strides[1], frame.in<float>(1) + angle, frame.in<float>(2) + angle, y,
               p.y.strides[1], heads, p.pairs);
        for (int64_t head = 0; rest > 0 && x != y && head < heads; ++head)
          std::copy_n(x + head * p.x.strides[1] + 2 * p.pairs, rest,
                      y + head * p.y.strides[1] + 2 * p.pairs);
      }
    });
  };
  return {run, algorithm};
}

Kernel ReferenceKernels::rotary(const RotaryProblem& p) const {
  require_rotary_user();
  return rotary_with(p, p.interleaved ? rotate_rows<true> : rotate_rows<false>, "reference");
}

Kernel ReferenceKernels::cache_write(const CacheWriteProblem& p) const {
  require_selected<"operator", "GroupQueryAttention">();
  const auto run = [p](const Frame& frame) {
    const int64_t heads = p.y.shape[1];
    for (int64_t entry = 0; entry < p.y.shape[0]; ++entry) {
      const int64_t first = frame.in<int64_t>(2)[entry];
      require(first >= 0 && first <= p.y.shape[2] - p.update.shape[2],
              "{} steps from position {} do not fit into a cache of {}", p.update.shape[2], first,
              p.y.shape[2]);
    }
    const Layout& written = frame.inputs[0] == frame.outputs[0] ? p.update : p.y;
    const int64_t head_bytes = written.shape[2] * written.shape[3] * element_bytes(p.y.dtype);
    frame.pool->parallel_ranges(p.y.shape[0] * heads, ceil_div(kBytesPerThread, head_bytes + 1),
                                [&](int64_t begin, int64_t end) {
                                  for (int64_t i = begin; i < end; ++i)
                                    write_head(p, frame, i / heads, i % heads);
                                });
  };
  return {run, "cache write"};
}

}  // namespace wrenlite::dnn
