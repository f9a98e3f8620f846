#include "dnn/core/ranking.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "dnn/core/arithmetic.h"
#include "dnn/core/budget.h"
#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/reference/kernels.h"
#include "dnn/reference/lines.h"
#include "dnn/reference/ordered_key.h"

namespace wrenlite::dnn {
namespace {

uint64_t key_at(DType dtype, const void* x, int64_t offset) {
  return visit_dtype(
      dtype, [&]<class T>() { return ordered_key<uint64_t>(static_cast<const T*>(x)[offset]); });
}

int64_t find_extreme(const ArgExtremeProblem& p, const void* x, int64_t first) {
  const auto is_nan = [&](uint64_t key) { return is_float(p.dtype) && key == UINT64_MAX; };
  const auto beats = [&](uint64_t key, uint64_t best) {
    if (key == best) return is_nan(key) ? p.last_of_nans : p.last_of_equals;
    if (is_nan(key) || is_nan(best)) return is_nan(key);
    return p.largest ? key > best : key < best;
  };
  const auto key_of = [&](int64_t i) { return key_at(p.dtype, x, first + i * p.split.inner); };
  int64_t winner = 0;
  for (int64_t i = 1; i < p.split.length; ++i) {
    if (beats(key_of(i), key_of(winner))) winner = i;
  }
  return winner;
}

void rank_line(const TopKProblem& p, const Frame& frame, int64_t line) {
  const int64_t inner = p.split.inner;
  const int64_t from = line_start(line, p.split.length, inner);
  const auto comes_first = [&](int64_t a, int64_t b) {
    const uint64_t key_a = key_at(p.dtype, frame.inputs[0], from + a * inner);
    const uint64_t key_b = key_at(p.dtype, frame.inputs[0], from + b * inner);
    if (key_a == key_b) return p.last_of_equals_first ? a > b : a < b;
    return p.largest ? key_a > key_b : key_a < key_b;
  };
  auto* order = reinterpret_cast<int64_t*>(frame.scratch);
  std::iota(order, order + p.split.length, int64_t{0});
  std::partial_sort(order, order + p.count, order + p.split.length, comes_first);

  const int64_t size = element_bytes(p.dtype);
  for (int64_t i = 0, to = line_start(line, p.count, inner); i < p.count; ++i, to += inner) {
    std::memcpy(frame.out<std::byte>(0) + to * size,
                frame.in<std::byte>(0) + (from + order[i] * inner) * size, size);
    if (frame.outputs[1] != nullptr) frame.out<int64_t>(1)[to] = order[i];
  }
}

}  // namespace

Kernel ReferenceKernels::arg_extreme(const ArgExtremeProblem& p) const {
  require_selected<"operator", "ArgExtreme">();
  return {[p](const Frame& frame) {
    for (int64_t line = 0; line < p.split.outer * p.split.inner; ++line) {
      checkpoint();
      frame.out<int64_t>(0)[line] =
          find_extreme(p, frame.inputs[0], line_start(line, p.split.length, p.split.inner));
    }
  }};
}

Kernel ReferenceKernels::top_k(const TopKProblem& p, int) const {
  require_top_k_user();
  const auto run = [p](const Frame& frame) {
    for (int64_t line = 0; line < p.split.outer * p.split.inner; ++line) {
      checkpoint();
      rank_line(p, frame, line);
    }
  };
  return {.run = run, .scratch_bytes = checked_mul(p.split.length, sizeof(int64_t))};
}

Kernel ReferenceKernels::unsort(const UnsortProblem& p) const {
  require_unsort_user();
  return {[to = p.split, count = p.count, size = element_bytes(p.dtype)](const Frame& frame) {
    std::memset(frame.outputs[0], 0, to.outer * to.length * to.inner * size);
    for (int64_t i = 0; i < to.outer * count * to.inner; ++i) {
      const int64_t index = frame.in<int64_t>(1)[i];
      require(index >= 0 && index < to.length, "index {} is outside an axis of extent {}", index,
              to.length);
      const int64_t place = (i / (count * to.inner) * to.length + index) * to.inner + i % to.inner;
      std::memcpy(frame.out<std::byte>(0) + place * size, frame.in<std::byte>(0) + i * size, size);
    }
  }};
}

}  // namespace wrenlite::dnn
