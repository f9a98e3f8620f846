#include "test/passes/boundary_graph.h"

#include <cmath>

#include "dnn/reference/kernels.h"
#include "ops/expr.h"
#include "ops/layers/conv.h"
#include "ops/layers/pool.h"

namespace wrenlite::test {
namespace {

constexpr ops::AutoPad kSame = ops::AutoPad::same_upper;

Tensor converted(const Tensor& floats, DType dtype) {
  Tensor result({dtype, floats.shape()});
  dnn::copy_elements(Layout::dense(floats.type()), floats.data(), Layout::dense(result.type()),
                     result.data());
  return result;
}

Var clip(Var x, double low, double high) {
  return binary(BinaryFunction::min, binary(BinaryFunction::max, x, scalar_like(x, low)),
                scalar_like(x, high));
}

class Generator {
 public:
  Generator(Random& random, DType dtype, int64_t channels)
      : random_(random), dtype_(dtype), channels_(channels) {}

  Graph generate() {
    Var x = b_.input("x", {.dtype = dtype_});
    for (int64_t n = random_.between(1, 3); n > 0; --n) {
      // The clip keeps the next block's sums exact.
      x = clip(tell(fraction(x)), -60, 60);
      b_.output("", x);
    }
    return b_.finish();
  }

 private:
  Var whole_numbers(const Shape& shape) {
    const auto [low, high] = random_.pick<std::pair<int, int>>({{1, 1}, {0, 1}, {-2, 2}});
    const Tensor numbers({DType::f32, shape});
    for (float& number : numbers.elements<float>())
      number = static_cast<float>(random_.between(low, high));
    return b_.constant(converted(numbers, dtype_));
  }

  Var conv(Var x, int64_t kernel) {
    const int64_t groups = random_.one_in(4) ? channels_ : 1;
    return b_.add(ops::Conv{{.auto_pad = kSame}, groups},
                  {x, whole_numbers({channels_, channels_ / groups, kernel, kernel})});
  }

  Var fraction(Var x) {
    // For 41, 47 and 55, n * (1 / n) is not 1 in float32.
    const double n = random_.pick({3, 6, 7, 9, 10, 25, 41, 47, 55});
    switch (random_.between(0, 9)) {
      case 0: return conv(x, 3);
      case 1: return conv(x, random_.pick({1, 3, 5})) / n;
      case 2: return conv(x, random_.pick({1, 3})) * (1 / n) + 1.0;
      case 3: return clip(x + random_.pick({0.0, 3.0}), 0, n) / n;
      case 4: return x * clip(x + 3.0, 0, n) / n;
      case 5: return (x * n) * (x / n);
      case 6: {
        const Dims kernel = {random_.between(1, 7), random_.between(1, 7)};
        return b_.add(ops::Pool{dnn::PoolMode::average, kernel, {.auto_pad = kSame}}, {x});
      }
      case 7: {
        const Var squares = reduce(Reduction::mean, x * x, {-1});
        return x / unary(UnaryFunction::sqrt, squares + 0.0);
      }
      case 8: {
        const Var tokens = transpose(x, {0, 2, 3, 1});
        const Var sums = matmul(tokens, whole_numbers({channels_, channels_})) + tokens / n;
        return transpose(sums + whole_numbers({channels_}), {0, 3, 1, 2});
      }
      default: return conv(x * (reduce(Reduction::max, x, {2, 3}) * 0.25), 1) / n;
    }
  }

  /// Whole numbers that show the last bit of y, or its sign.
  Var tell(Var y) {
    const auto rounded = [&](Var v) {
      using enum UnaryFunction;
      return unary(random_.pick({floor, floor, ceil, round_even, sign}), v);
    };
    const double denormal = dtype_ == DType::f32 ? 1e-42 : 1e-7;
    switch (random_.between(0, 7)) {
      case 0: return cast(cast(y, DType::i32), dtype_);
      case 1: {
        using enum BinaryFunction;
        const Var bound = scalar_like(y, random_.pick({0, 1}));
        return cast(binary(random_.pick({equal, less, less_equal}), y, bound), dtype_);
      }
      case 2: return rounded(unary(UnaryFunction::sqrt, y));
      case 3: return rounded(unary(UnaryFunction::sqrt, y - unary(UnaryFunction::floor, y)));
      case 4: return rounded(y / (y + denormal));
      case 5:
        return rounded(
            unary(UnaryFunction::log, binary(BinaryFunction::max, y, scalar_like(y, denormal))) *
            0.5);
      default: return rounded(y);
    }
  }

  Random& random_;
  DType dtype_;
  int64_t channels_;
  Builder b_;
};

}  // namespace

Graph boundary_graph(Random& random, DType dtype, int64_t channels) {
  return Generator(random, dtype, channels).generate();
}

Tensor boundary_image(Random& random, DType dtype, const Shape& shape) {
  const Tensor image({DType::f32, shape});
  const std::span<float> pixels = image.elements<float>();
  const int64_t patch = random.pick<int64_t>({1, 4, shape.back(), 5 * shape.back()});
  for (size_t i = 0; i < pixels.size(); ++i) {
    pixels[i] = i % patch != 0 ? pixels[i - 1]
                               : static_cast<float>(random.pick({0, 0, 1, 1, -1, 2, 10, 41, 55}));
  }
  if (random.one_in(4))
    pixels[random.between(0, image.size() - 1)] = random.pick({NAN, INFINITY, -INFINITY});
  return converted(image, dtype);
}

}  // namespace wrenlite::test
