#include "test/support/random.h"

#include <algorithm>
#include <catch2/catch.hpp>

namespace wrenlite::test {

int64_t Random::extent(int64_t most) {
  const int64_t any = between(1, most);
  if (one_in(2)) return any;
  const int64_t width = pick({4, 8, 16});
  return std::clamp<int64_t>(any / width * width + between(-1, 1), 1, most);
}

Dims Random::permutation(int rank) {
  Dims order = Dims::iota(rank);
  for (int i = rank - 1; i > 0; --i) std::swap(order[i], order[between(0, i)]);
  return order;
}

Tensor Random::floats(const Shape& shape, float magnitude) {
  Tensor tensor({DType::f32, shape});
  for (float& value : tensor.elements<float>()) value = uniform(-magnitude, magnitude);
  return tensor;
}

void for_random_cases(int count, FunctionRef<void(Random&)> check) {
  for (int seed = 1; seed <= count; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    check(random);
  }
}

}  // namespace wrenlite::test
