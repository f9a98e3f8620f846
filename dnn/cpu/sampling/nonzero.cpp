#include <algorithm>
#include <cstring>

#include "dnn/core/indexing.h"
#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/kernels.h"

namespace wrenlite::dnn::cpu {
namespace {

constexpr int64_t kFlagsPerWord = 8;

uint64_t word_at(const uint8_t* flags) {
  uint64_t word = 0;
  std::memcpy(&word, flags, sizeof word);
  return word;
}

int64_t count_set(std::span<const uint8_t> mask) {
  constexpr size_t kBlock = 128;  // A fixed count is vectorised, and fits a byte.
  int64_t count = 0;
  for (; mask.size() >= kBlock; mask = mask.subspan(kBlock)) {
    uint8_t in_block = 0;
    for (size_t i = 0; i < kBlock; ++i) in_block += mask[i] != 0;
    count += in_block;
  }
  return count + std::ssize(mask) - std::ranges::count(mask, 0);
}

/// Writes each place and moves on only if its flag is set, since a branch on that is unpredictable.
/// So `next` needs room for one more, unless the last flag is set.
int64_t* list_set(std::span<const uint8_t> flags, int64_t* next) {
  int64_t i = 0;
  const auto take = [&] {
    *next = i;
    next += flags[i++] != 0;
  };
  while (i + kFlagsPerWord <= std::ssize(flags)) {
    if (word_at(&flags[i]) == 0) {
      i += kFlagsPerWord;
      continue;
    }
#pragma GCC unroll 8
    for (int k = 0; k < kFlagsPerWord; ++k) take();
  }
  while (i < std::ssize(flags)) take();
  return next;
}

void find_nonzero(const NonZeroProblem& p, const Frame& frame) {
  std::span mask(frame.in<uint8_t>(0), p.mask.product());
  const int64_t count = count_set(mask);
  const int last = p.mask.rank() - 1;
  auto* y =
      static_cast<int64_t*>(p.allocate(frame.dynamic_out(0), {DType::i64, {last + 1, count}}));
  const int64_t width = p.mask[last];
  int64_t* columns = y + last * count;
  Dims line = Dims::filled(last, 0);
  for (int64_t found = 0; found < count; mask = mask.subspan(width)) {
    std::span flags = mask.first(width);
    while (count - found <= width && !flags.empty() && flags.back() == 0)
      flags = flags.first(flags.size() - 1);
    const int64_t end = list_set(flags, columns + found) - columns;
    for (int axis = 0; axis < last; ++axis)
      std::fill_n(y + axis * count + found, end - found, line[axis]);
    found = end;
    for (int axis = last - 1; axis >= 0 && ++line[axis] == p.mask[axis]; --axis) line[axis] = 0;
  }
}

}  // namespace

Kernel TunedKernels::nonzero(const NonZeroProblem& p) const {
  require_nonzero_user();
  if (p.mask.rank() == 0) return ReferenceKernels::nonzero(p);
  return {[p](const Frame& frame) { find_nonzero(p, frame); }, "compaction"};
}

}  // namespace wrenlite::dnn::cpu
