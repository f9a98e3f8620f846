#pragma once

#include <initializer_list>
#include <random>

#include "dnn/core/function_ref.h"
#include "dnn/core/tensor.h"

namespace wrenlite::test {

/// Gives the same numbers with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  /// Both ends included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % (high - low + 1));
  }
  bool one_in(int64_t n) { return between(1, n) == 1; }
  float uniform(float low, float high) {
    return low + (high - low) * static_cast<float>(engine_() >> 40) * 0x1p-24F;
  }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  /// From 1 to `most`, often on or beside a multiple of a vector's width, where tails go wrong.
  int64_t extent(int64_t most);
  Dims permutation(int rank);
  Tensor floats(const Shape& shape, float magnitude = 1);

 private:
  std::mt19937_64 engine_;
};

/// Runs `check` with the seeds from 1 to `count`. A failure prints its seed.
void for_random_cases(int count, FunctionRef<void(Random&)> check);

}  // namespace wrenlite::test
