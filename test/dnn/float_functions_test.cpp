// The vector functions of floats over their whole range, against the C library's in double.

#include <algorithm>
#include <bit>
#include <catch2/catch.hpp>
#include <cfloat>
#include <cmath>
#include <numbers>

#include "dnn/cpu/isa.h"
#include "dnn/reference/formulas.h"
#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

using dnn::BinaryFunction;
using dnn::UnaryFunction;

/// The ends of ranges and domains, and their neighbours, with both signs.
std::vector<float> edge_values() {
  std::vector<float> values = {NAN};
  for (const float edge : {0.0F, FLT_MIN, 0.5F, 1.0F, 1.5F, 2.0F, 3.0F, 10.0F, 40.0F, 88.72284F,
                           89.41599F, 103.9F, 6400.0F, 0x1p20F, 0x1p23F, 0x1p24F, FLT_MAX}) {
    for (const float value : {std::nextafter(edge, 0.0F), edge, std::nextafter(edge, INFINITY)})
      values.insert(values.end(), {value, -value});
  }
  return values;
}

std::vector<float> whole_range() {
  std::vector<float> values = edge_values();
  for (uint64_t bits = 0; bits < uint64_t{1} << 32; bits += 100'003)
    values.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  for (int i = -12'000; i <= 12'000; ++i) values.push_back(static_cast<float>(i) * 0.00917F);
  // Beside these, a sine or a cosine is mostly the error of reducing its argument.
  for (double turns = 1; turns < 1e6; turns = std::ceil(turns * 1.0005))
    values.push_back(static_cast<float>(turns * std::numbers::pi / 2));
  return values;
}

/// In units in the last place of `wanted`. NaN, infinities and the sign of 0 must be the same.
double error_of(float got, double wanted) {
  const auto rounded = static_cast<float>(wanted);
  if (std::isnan(wanted) || std::isnan(got)) return std::isnan(wanted) == std::isnan(got) ? 0 : 1e9;
  if (std::signbit(got) != std::signbit(wanted)) return 1e9;
  if (got == rounded) return 0;
  if (wanted == 0 || std::isinf(rounded)) return 1e9;
  return std::fabs(got - wanted) / std::ldexp(1.0, std::max(std::ilogb(wanted), -126) - 23);
}

/// Runs the kernel of each tuned table on `a` and `b`, of which `b` may be one element.
template <class Make>
void check_accuracy(const std::vector<float>& a, const std::vector<float>& b,
                    const std::vector<double>& wanted, double ulps, const Make& make) {
  dnn::ThreadPool pool;
  const auto layout = [](const auto& v) { return Layout::dense({DType::f32, {std::ssize(v)}}); };
  std::vector<float> got(a.size());
  for (const dnn::Kernels* kernels : dnn::runnable_cpu_kernels().subspan(1)) {
    const std::array<const void*, 2> inputs = {a.data(), b.data()};
    void* const output = got.data();
    make(*kernels, layout(a), layout(b)).run({inputs.data(), &output, nullptr, &pool});
    size_t worst = 0;
    double most = 0;
    for (size_t i = 0; i < got.size(); ++i) {
      const double error = error_of(got[i], wanted[i]);
      if (error > most) std::tie(most, worst) = std::pair(error, i);
    }
    INFO(fmt::format("{}: f({}, {}) is {}, not {}", kernels->name(), a[worst], b[worst % b.size()],
                     got[worst], wanted[worst]));
    CHECK(most <= ulps);
  }
}

void check_function(UnaryFunction function, const std::vector<float>& x, double ulps) {
  CAPTURE(function);
  std::vector<double> wanted(x.size());
  for (size_t i = 0; i < x.size(); ++i) wanted[i] = dnn::formula::activate({function}, x[i]);
  check_accuracy(x, x, wanted, ulps, [&](const dnn::Kernels& k, const Layout& y, const Layout&) {
    return k.unary({{function}, y, y});
  });
}

void check_function(BinaryFunction function, const std::vector<float>& a,
                    const std::vector<float>& b, double ulps) {
  CAPTURE(function);
  std::vector<double> wanted(a.size());
  for (size_t i = 0; i < a.size(); ++i)
    wanted[i] = dnn::formula::binary_float<double>(function, a[i], b[i % b.size()]);
  check_accuracy(a, b, wanted, ulps, [&](const dnn::Kernels& k, const Layout& y, const Layout& v) {
    return k.binary({function, y, v, y});
  });
}

TEST_CASE("functions of one float are accurate over the whole range") {
  using enum UnaryFunction;
  const std::vector<float> x = whole_range();
  for (const auto function : {sign, ceil, floor, round_even, round_away})
    check_function(function, x, 0);
  for (const auto function : {log, erfc}) check_function(function, x, 1);
  for (const auto function : {exp, expm1, sin, cos, cosh}) check_function(function, x, 2.5);
  for (const auto function :
       {log1p, tan, asin, acos, atan, sinh, tanh, asinh, acosh, atanh, softplus})
    check_function(function, x, 4);

  // Below this, the exponential in it is a denormal, and has fewer bits than the result.
  std::vector<float> moderate = x;
  std::erase_if(moderate, [](float value) { return value < -87; });
  check_function(mish, moderate, 5);
}

TEST_CASE("results that a model can test are exact") {
  using enum UnaryFunction;
  for (const auto function : {sin, cos, tan, asin, atan, sinh, cosh, asinh, atanh, log1p, erfc})
    check_function(function, {0.0F, -0.0F}, 0);
  for (const auto function : {log, asin, acos, atan, acosh}) check_function(function, {1}, 0);

  // Pyramid levels and position buckets are floor(log(x) / log(2)).
  std::vector<float> powers_of_two;
  for (int exponent = -149; exponent < 128; ++exponent)
    powers_of_two.push_back(std::ldexp(1.0F, exponent));
  check_function(log, powers_of_two, 0);

  std::vector<float> bases;
  std::vector<float> exponents;
  for (int base = -300; base <= 300; ++base) {
    for (int exponent = 0; exponent < 30 && std::fabs(std::pow(base, exponent)) < 0x1p24;
         ++exponent) {
      bases.insert(bases.end(), {static_cast<float>(base), static_cast<float>(base * base)});
      exponents.insert(exponents.end(), {exponent * 1.0F, exponent * 0.5F});
    }
  }
  check_function(BinaryFunction::pow, bases, exponents, 0);
}

TEST_CASE("functions of two floats are accurate over the whole range") {
  using enum BinaryFunction;
  const std::vector<float> edges = edge_values();
  const std::vector<float> all = whole_range();
  std::vector<float> a;
  std::vector<float> b;
  const auto add_pair = [&](float left, float right) {
    a.push_back(left);
    b.push_back(right);
  };
  for (const float left : edges) {
    for (const float right : edges) add_pair(left, right);
  }
  Random random(1);
  for (const float value : all) {
    add_pair(value, all[random.between(0, std::ssize(all) - 1)]);
    // Powers of every size that a float can hold, and quotients on both sides of 2^24.
    add_pair(value, random.uniform(-150, 130) / std::log2(std::fabs(value)));
    add_pair(value, value / std::round(std::exp2(random.uniform(0, 26))));
    add_pair(value, std::round(random.uniform(-9, 9)));
  }
  for (const auto function : {mod, fmod}) check_function(function, a, b, 0);
  for (const auto function : {pow, atan2}) check_function(function, a, b, 0.6);
  for (const float exponent : {0.0F, 1.0F, 2.0F, 0.5F, 2.2F, -3.0F})
    check_function(pow, all, {exponent}, 0.6);
  for (const float exponent : {3.0F, 4.0F, -0.5F}) check_function(pow, all, {exponent}, 2);
}

TEST_CASE("functions of float64 are accurate over the whole range") {
  using enum UnaryFunction;
  std::vector<double> x = {DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 709.7, -745, 1e-200, -1e200};
  for (const float value : whole_range()) x.insert(x.end(), {value, value / 3.0});
  for (int turns = 1; turns < 25'000; turns += 7) x.push_back(turns * std::numbers::pi / 2);
  const Layout layout = Layout::dense({DType::f64, {std::ssize(x)}});
  const auto results = [&](const dnn::Kernels& kernels, UnaryFunction function) {
    dnn::ThreadPool pool;
    std::vector<double> y(x.size());
    const void* const input = x.data();
    void* const output = y.data();
    kernels.unary({{function}, layout, layout}).run({&input, &output, nullptr, &pool});
    return y;
  };
  const auto agree = [](double got, double wanted) {
    if (std::isnan(wanted)) return std::isnan(got);
    return std::signbit(got) == std::signbit(wanted) &&
           (got == wanted || std::fabs(got - wanted) <= 4 * DBL_EPSILON * std::fabs(wanted));
  };
  for (const auto function : {ceil, floor, round_even, exp, sigmoid, log, tanh, sin, cos}) {
    const std::vector<double> wanted = results(*dnn::runnable_cpu_kernels()[0], function);
    for (const dnn::Kernels* kernels : dnn::runnable_cpu_kernels().subspan(1)) {
      const std::vector<double> got = results(*kernels, function);
      const size_t i = std::ranges::mismatch(got, wanted, agree).in1 - got.begin();
      if (i < x.size()) {
        FAIL_CHECK(fmt::format("{}: function {} of {} is {}, not {}", kernels->name(),
                               static_cast<int>(function), x[i], got[i], wanted[i]));
      }
    }
  }
}

}  // namespace
}  // namespace wrenlite::test
