#include "ops/reduction/ranking.h"

#include <bit>
#include <catch2/catch.hpp>
#include <cmath>
#include <numeric>

#include "ops/reduction/cumsum.h"
#include "ops/shape/view.h"
#include "test/support/graphs.h"
#include "test/support/random.h"

namespace wrenlite::ops {
namespace {

using namespace test;

/// A tensor {outer, length, inner}, and each line along its middle axis.
struct Sample {
  Tensor x;
  std::vector<std::vector<double>> lines;
};

std::vector<std::vector<double>> lines_of(const Tensor& x) {
  const std::vector<double> elements = x.to_doubles();
  const int64_t length = x.shape()[1];
  const int64_t inner = x.shape()[2];
  std::vector<std::vector<double>> lines(x.shape()[0] * inner);
  for (size_t i = 0; i < elements.size(); ++i) {
    lines[i / (length * inner) * inner + i % inner].push_back(elements[i]);
  }
  return lines;
}

/// Of any type, often with ties, and with NaN, infinities and zeros of both signs if `wild`.
Sample random_sample(Random& random, bool wild) {
  const auto dtype =
      random.one_in(2) ? DType::f32 : static_cast<DType>(random.between(0, wild ? 12 : 11));
  const int64_t length = random.one_in(8) ? random.between(250, 9000) : random.extent(140);
  const Tensor x({dtype, {random.between(1, 2), length, random.pick({1, 1, 2, 9})}});
  const auto range = static_cast<float>(wild ? random.pick({2, 100}) : 2);
  const bool has_specials = wild && is_float(dtype) && random.one_in(2);
  visit_dtype(dtype, [&]<class T>() {
    for (T& element : x.elements<T>()) {
      float value = random.uniform(std::is_unsigned_v<T> ? 0 : -range, range);
      if (range < 10) value = std::trunc(value);
      if (has_specials && random.one_in(20))
        value = random.pick({NAN, -NAN, INFINITY, -INFINITY, -0.F});
      element = T(value);
    }
  });
  return {x, lines_of(x)};
}

/// With the axes in a random order in memory, and on one thread or several.
std::vector<Tensor> run(Random& random, const Tensor& x, const Operator& op,
                        const Dims& second_input, size_t outputs) {
  const Dims order = random.permutation(3);
  Dims inverse = order;
  for (int i = 0; i < 3; ++i) inverse[order[i]] = i;
  Builder b;
  const Var arranged = transpose(b.add(Copy{}, {transpose(b.input("x"), order)}), inverse);
  add_outputs(b, b.add(op, {arranged, ints(b, second_input)}, outputs));
  const auto pool = std::make_shared<dnn::ThreadPool>(random.one_in(4) ? 3 : 1);
  return Session(b.finish_shared(),
                 {.kernels = &dnn::cpu_kernels(), .pool = pool, .device = device_under_test()})
      .run({x});
}

bool is_less(double a, double b) { return !std::isnan(a) && (std::isnan(b) || a < b); }

TEST_CASE("TopK is the start of a stable sort in which NaN is largest") {
  for_random_cases(150, [](Random& random) {
    const Sample sample = random_sample(random, true);
    const int64_t length = sample.x.shape()[1];
    const int64_t k = random.pick<int64_t>({1, length, random.between(0, length), length / 20});
    const TopK op{1, random.one_in(2), random.one_in(2)};
    const std::vector<Tensor> outputs = run(random, sample.x, op, {k}, 2);

    const auto values = lines_of(outputs[0]);
    const auto indices = lines_of(outputs[1]);
    for (size_t line = 0; line < sample.lines.size(); ++line) {
      const std::vector<double>& x = sample.lines[line];
      std::vector<double> order(length);
      std::iota(order.begin(), order.end(), 0);
      if (op.last_of_equals_first) std::reverse(order.begin(), order.end());
      std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) {
        return op.largest ? is_less(x[b], x[a]) : is_less(x[a], x[b]);
      });
      order.resize(k);
      REQUIRE((indices[line] == order));
      REQUIRE(
          std::equal(order.begin(), order.end(), values[line].begin(), [&](size_t i, double value) {
            return std::bit_cast<uint64_t>(x[i]) == std::bit_cast<uint64_t>(value);
          }));
    }
  });
}

TEST_CASE("TopK is right when the elements it samples are the largest") {
  Random random(1);
  for (int64_t period = 15; period <= 19; ++period) {
    Floats x(1000);
    for (int64_t i = 0; i < 1000; i += period) x[i] = static_cast<float>(2000 - i);
    Ints expected(50);
    std::generate(expected.begin(), expected.end(), [&, i = 0]() mutable { return period * i++; });

    CHECK(run(random, Tensor::of({1, 1000, 1}, x), TopK{1}, {50}, 2)[1].to_ints() == expected);
  }
}

TEST_CASE("ArgExtreme prefers NaN, and settles ties as it is told") {
  for_random_cases(150, [](Random& random) {
    const Sample sample = random_sample(random, true);
    const ArgExtreme op{-2, random.one_in(2), random.one_in(2), random.one_in(2), random.one_in(2)};

    Ints expected;
    for (const std::vector<double>& x : sample.lines) {
      size_t best = 0;
      for (size_t i = 1; i < x.size(); ++i) {
        const bool wins = std::isnan(x[i])  ? !std::isnan(x[best]) || op.last_of_nans
                          : x[i] == x[best] ? op.last_of_equals
                          : op.largest      ? x[i] > x[best]
                                            : x[i] < x[best];
        if (wins) best = i;
      }
      expected.push_back(best);
    }
    REQUIRE(run(random, sample.x, op, {}, 1)[0].to_ints() == expected);
  });
}

TEST_CASE("64-bit integers that differ only in their lowest bit are told apart") {
  Random random(1);
  const Tensor x =
      Tensor::of<int64_t>({1, 4, 1}, {INT64_MAX - 1, INT64_MIN + 1, INT64_MAX, INT64_MIN});

  CHECK(run(random, x, Argsort{1}, {}, 2)[1].to_ints() == Ints{3, 1, 0, 2});
  CHECK(run(random, x, ArgExtreme{1, false}, {}, 1)[0].to_int() == 3);
}

TEST_CASE("CumSum sums in each direction, with or without the element itself") {
  for_random_cases(100, [](Random& random) {
    Sample sample = random_sample(random, false);
    const CumSum op{random.one_in(2), random.one_in(2)};
    const Tensor y = run(random, sample.x, op, {1}, 1)[0];

    for (std::vector<double>& line : sample.lines) {
      if (op.reverse) std::reverse(line.begin(), line.end());
      int64_t sum = 0;
      for (double& element : line) {
        const int64_t before = std::exchange(sum, sum + std::llround(element));
        const int64_t exact = op.exclusive ? before : sum;
        element = visit_dtype(y.dtype(), [&]<class T>() { return static_cast<double>(T(exact)); });
      }
      if (op.reverse) std::reverse(line.begin(), line.end());
    }
    REQUIRE((lines_of(y) == sample.lines));
  });
}

}  // namespace
}  // namespace wrenlite::ops
