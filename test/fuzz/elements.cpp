#include "test/fuzz/elements.h"

#include <algorithm>
#include <cstring>

#include "dnn/reference/formulas.h"

namespace wrenlite::fuzz {
namespace {

template <class Number>
void store(DType dtype, void* elements, int64_t index, Number value) {
  visit_dtype(dtype, [&]<class T>() {
    static_cast<T*>(elements)[index] = dnn::formula::convert<T>(value);
  });
}

}  // namespace

void make_odd(DType dtype, void* elements, int64_t index, Dice& dice) {
  is_float(dtype) ? store(dtype, elements, index, dice.real())
                  : store(dtype, elements, index, dice.integer(0));
}

void fill(DType dtype, void* elements, int64_t count, Dice& dice) {
  if (count == 0) return;
  // The rest repeats these, since choosing takes longer than most operators.
  const int64_t chosen = std::min<int64_t>(count, 61);
  const int64_t bound = dice.pick(std::array{1, 2, 3, 5, 8});
  const int64_t lowest = dice.one_in(3) ? -1 : dice.below(2);
  for (int64_t i = 0; i < chosen; ++i) {
    const auto value = static_cast<double>(lowest + dice.below(bound));
    store(dtype, elements, i, is_float(dtype) && dice.one_in(2) ? value / 4 : value);
  }
  while (dice.one_in(3)) make_odd(dtype, elements, dice.below(chosen), dice);

  auto* bytes = static_cast<std::byte*>(elements);
  const int64_t total = count * element_bytes(dtype);
  for (int64_t done = chosen * element_bytes(dtype); done < total; done *= 2) {
    std::memcpy(bytes + done, bytes, std::min(done, total - done));
  }
}

}  // namespace wrenlite::fuzz
