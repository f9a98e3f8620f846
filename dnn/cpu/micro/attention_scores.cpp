// The softmax of attention, with its masks. It works on several rows at once, so that their chains
// of maxima and sums overlap, and on few enough for them to stay in the first-level cache.

#include "dnn/cpu/attention_loops.h"
#include "dnn/cpu/micro/loops.h"
#include "dnn/cpu/micro/math.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

constexpr int kRowsAtOnce = 4;
constexpr hn::RebindToSigned<Tag> kSigned;

HWY_INLINE hn::Mask<Tag> are_filled(const uint8_t* flags, int64_t count, bool fills_if) {
  uint8_t last[kLanes] = {};
  if (count < kLanes) flags = static_cast<uint8_t*>(std::memcpy(last, flags, count));
  const auto own = hn::PromoteTo(kSigned, hn::LoadU(hn::Rebind<uint8_t, Tag>(), flags));
  return hn::RebindMask(kTag, own == hn::Set(kSigned, fills_if ? 1 : 0));
}

/// Applies all that there may be to the vector of scaled products that starts at `key`.
HWY_INLINE Vec masked(const ScoreRows& p, int64_t row, int64_t key, Vec score) {
  const int64_t count = least(kLanes, p.span.end - key);
  const Vec term =
      p.mask.data == nullptr ? zero() : Partial(count).load(p.mask.data + row * p.mask.pitch + key);
  score += term;
  if (p.flags.data != nullptr) {
    score = hn::IfThenElse(are_filled(p.flags.data + row * p.flags.pitch + key, count, p.fills_if),
                           p.fills_last ? splat(p.fill) : splat(p.fill) + term, score);
  }
  const auto is_before = [&](int64_t end) WRENLITE_INLINE_LAMBDA {
    return hn::FirstN(kTag, least(greatest(end - key, 0), kLanes));
  };
  return hn::IfThenElse(hn::AndNot(is_before(p.seen[row].begin), is_before(p.seen[row].end)), score,
                        splat(-kInfinity));
}

/// Past the last row it repeats that one, so each step loads all its rows before it stores any.
template <int Rows>
HWY_INLINE void exponentiate_together(const ScoreRows& p, int64_t first_row, float* sums,
                                      float* maxima) {
  int64_t rows[Rows];
  float* lines[Rows];
  Vec largest[Rows];
  IndexRange seen_by_all = p.span;
  unrolled<Rows>([&](auto r) WRENLITE_INLINE_LAMBDA {
    const int64_t row = rows[r.value] = least(first_row + r.value, p.rows - 1);
    lines[r.value] = p.products.data + row * p.products.pitch;
    largest[r.value] = splat(-kInfinity);
    seen_by_all = {greatest(seen_by_all.begin, p.seen[row].begin),
                   least(seen_by_all.end, p.seen[row].end)};
  });
  const auto update = [&](int64_t key, const auto& function) WRENLITE_INLINE_LAMBDA {
    Vec values[Rows];
    unrolled<Rows>([&](auto r) WRENLITE_INLINE_LAMBDA {
      values[r.value] = function(r.value, hn::LoadU(kTag, lines[r.value] + key));
    });
    unrolled<Rows>([&](auto r) WRENLITE_INLINE_LAMBDA {
      hn::StoreU(values[r.value], kTag, lines[r.value] + key);
    });
  };

  const int64_t first = p.span.begin / kLanes * kLanes;
  const int64_t end = p.span.end;
  const int64_t first_masked = p.first_masked;
  const Source mask = p.mask;
  const bool has_flags = p.flags.data != nullptr;
  const Vec scale = splat(p.scale);
  for (int64_t key = first; key < end; key += kLanes) {
    const auto score = [&](const auto& adjust) WRENLITE_INLINE_LAMBDA {
      update(key, [&](int r, Vec product) WRENLITE_INLINE_LAMBDA {
        const Vec result = adjust(rows[r], product * scale);
        // A NaN that is dropped here comes back through its exponential.
        largest[r] = hn::Max(largest[r], result);
        return result;
      });
    };
    const bool is_inside = key >= seen_by_all.begin && key + kLanes <= seen_by_all.end;
    if (is_inside && key + kLanes <= first_masked) {
      score([](int64_t, Vec x) WRENLITE_INLINE_LAMBDA { return x; });
    } else if (is_inside && !has_flags) {
      score([&](int64_t row, Vec x) WRENLITE_INLINE_LAMBDA {
        return x + hn::LoadU(kTag, mask.data + row * mask.pitch + key);
      });
    } else {
      score([&](int64_t row, Vec x) WRENLITE_INLINE_LAMBDA { return masked(p, row, key, x); });
    }
  }

  Vec totals[Rows];
  unrolled<Rows>([&](auto r) WRENLITE_INLINE_LAMBDA {
    largest[r.value] = hn::MaxOfLanes(kTag, largest[r.value]);
    totals[r.value] = zero();
  });
  for (int64_t key = first; key < end; key += kLanes) {
    update(key, [&](int r, Vec score) WRENLITE_INLINE_LAMBDA {
      const Vec power = quick_exp(score - largest[r]);
      totals[r] += power;
      return power;
    });
  }
  unrolled<Rows>([&](auto r) WRENLITE_INLINE_LAMBDA {
    sums[rows[r.value]] = sum_of_lanes(totals[r.value]);
    maxima[rows[r.value]] = hn::GetLane(largest[r.value]);
  });
}

void exponentiate_scores(const ScoreRows& p, float* sums, float* maxima) {
  if (p.rows == 1) return exponentiate_together<1>(p, 0, sums, maxima);
  for (int64_t row = 0; row < p.rows; row += kRowsAtOnce)
    exponentiate_together<kRowsAtOnce>(p, row, sums, maxima);
}

}  // namespace

constinit const AttentionLoops kAttentionLoops = {exponentiate_scores};

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
