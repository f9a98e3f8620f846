#include "dnn/core/attention.h"

#include <catch2/catch.hpp>
#include <cfloat>
#include <cmath>
#include <set>

#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

using dnn::Kernels;

Layout random_rows(Random& random, const Shape& shape) {
  return random_layout(random, shape,
                       random.pick<AxisOrder>({{0, 1, 2, 3}, {0, 2, 1, 3}, {2, 0, 1, 3}}));
}

class AttentionCase {
 public:
  explicit AttentionCase(Random& random) : random_(random) {
    const int64_t queries = random.extent(random.pick({2, 60}));
    const int64_t depth = random.extent(70);
    const int64_t keys = random.extent(random.pick({20, 200, 200, queries < 3 ? 1500 : 20}));
    const int64_t width = random.extent(70);
    scores_ = {random.between(1, 2), random.between(1, 5), queries, keys};
    const int64_t key_heads = random.one_in(3) ? 1 : scores_[1];
    const auto shared = [&](int64_t a, int64_t b) {
      const Shape shape = {scores_[0], random.one_in(8) ? 1 : key_heads, a, b};
      return random_layout(random, shape, random.permutation(4));
    };
    p_ = {.q = random_rows(random, {scores_[0], scores_[1], queries, depth}),
          .k = shared(depth, keys),
          .v = shared(keys, width),
          .y = random_rows(random, {scores_[0], scores_[1], queries, width}),
          .mask = {{DType::f32, scores_}, {0, 0, 0, 0}},
          .rules = {.scale = random.uniform(-1, 1), .zeroes_nan = random.one_in(2)}};
    case_ = {.inputs = {random.floats({extent_of(p_.q)}),
                        random.floats({extent_of(p_.k)}),
                        random.floats({extent_of(p_.v)}),
                        {},
                        {},
                        {},
                        {}},
             .output_extent = extent_of(p_.y),
             .absolute_error = kEpsilon * static_cast<float>(depth + 8)};
    if (!random.one_in(3)) add_mask();
  }

  void add_other_rules() {
    dnn::ScoreRules& rules = p_.rules;
    rules.softcap = random_.pick({0.0F, 0.0F, 1.5F});
    rules.window_before = random_.pick<int64_t>({-1, -1, 0, 7, 40, INT64_MAX});
    rules.window_after = random_.pick<int64_t>({-1, 0, 0, 5, INT64_MAX});
    rules.zeroes_masked = random_.one_in(2);
    if (random_.one_in(2)) add_flags();
    if (random_.one_in(2)) case_.inputs[5] = add_numbers(p_.key_counts);
    if (random_.one_in(2)) case_.inputs[6] = add_numbers(p_.first_positions);
  }

  std::string_view check() const {
    return check_against_reference(
        random_, case_, [&](const Kernels& k, int threads) { return k.attention(p_, threads); });
  }

 private:
  /// Calls set(index, is_shut) for each element. The shut keys are scattered, or long runs at the
  /// ends of rows, or whole rows.
  Layout shut_some_keys(FunctionRef<void(int64_t, bool)> set, const Layout& own) {
    const int64_t keys = scores_[3];
    const int64_t scattered = random_.pick({0, 0, 5, 9});
    const int64_t begin = random_.pick<int64_t>({0, random_.between(0, keys)});
    const int64_t end = random_.between(begin, keys);
    for (int64_t row = 0; row < own.shape[0] * own.shape[2]; ++row) {
      const int64_t first =
          row / own.shape[2] * own.strides[0] + row % own.shape[2] * own.strides[2];
      for (int64_t j = 0; j < keys; ++j)
        set(first + j,
            j < begin || j >= end + row % own.shape[2] || random_.between(0, 9) < scattered);
    }
    return {{own.dtype, scores_}, own.broadcast_strides(scores_)};
  }

  Layout mask_layout() {
    return random_rows(random_, {scores_[0], 1, random_.one_in(2) ? 1 : scores_[2], scores_[3]});
  }

  void add_mask() {
    const Layout own = mask_layout();
    const Tensor mask = case_.inputs[3] = random_.floats({extent_of(own)});
    // Most masks are 0 where they are not shut, and runs of zeros are skipped.
    const int64_t terms_in = random_.pick({1, 500, 100000});
    for (float& term : mask.elements<float>()) term *= random_.one_in(terms_in) ? 1.0F : 0.0F;
    const float shut = random_.pick({-INFINITY, -FLT_MAX});
    p_.mask = shut_some_keys(
        [&](int64_t i, bool is_shut) { mask.elements<float>()[i] += is_shut ? shut : 0; }, own);
  }

  void add_flags() {
    const Layout own = mask_layout();
    const Tensor flags = case_.inputs[4] = Tensor({DType::boolean, {extent_of(own)}});
    dnn::ScoreRules& rules = p_.rules;
    rules.fill = random_.pick({-INFINITY, -FLT_MAX, -3.0F});
    rules.fills_if = random_.one_in(2);
    rules.fills_last = random_.one_in(2);
    p_.flags = shut_some_keys(
        [&](int64_t i, bool is_shut) { flags.elements<bool>()[i] = is_shut == rules.fills_if; },
        own);
  }

  Tensor add_numbers(std::optional<Layout>& layout) {
    layout = Layout::dense({DType::i64, {scores_[0], 1, 1, 1}});
    return random_whole_numbers(random_, *layout, -3, scores_[3] + 3);
  }

  Random& random_;
  Shape scores_;
  dnn::AttentionProblem p_;
  KernelCase case_;
};

TEST_CASE("attention matches the reference") {
  std::set<std::string_view> algorithms;
  for_random_cases(200, [&](Random& random) { algorithms.insert(AttentionCase(random).check()); });
  CHECK(algorithms == std::set<std::string_view>{"few queries", "tiled"});
}

TEST_CASE("attention with windows, flags and key counts matches the reference") {
  for_random_cases(500, [](Random& random) {
    AttentionCase test_case(random);
    test_case.add_other_rules();
    test_case.check();
  });
}

TEST_CASE("rotary embeddings match the reference") {
  for_random_cases(100, [](Random& random) {
    const int64_t pairs = random.extent(40);
    const Shape shape = {random.between(1, 2), random.between(1, 5), random.extent(40),
                         2 * pairs + random.pick({0, 0, 3})};
    const bool is_in_place = random.one_in(2);
    dnn::RotaryProblem p{random_rows(random, shape), {}, {shape[2], 1}, 9, pairs, random.one_in(2)};
    p.y = is_in_place ? p.x : random_rows(random, shape);
    KernelCase test_case{
        .inputs = {random.floats({extent_of(p.x)}), random.floats({p.angles, pairs}),
                   random.floats({p.angles, pairs}),
                   random_whole_numbers(random, {DType::i64, {shape[0], shape[2]}}, -9, 8)},
        .output_extent = extent_of(p.y),
        .absolute_error = 2 * kEpsilon};
    if (is_in_place) test_case.overwritten_input = 0;
    check_against_reference(random, test_case, [&](const Kernels& k, int) { return k.rotary(p); });
  });
}

TEST_CASE("writes to a cache match the reference") {
  for_random_cases(60, [](Random& random) {
    const Shape head = {random.between(1, 3), random.between(1, 3), 0, random.extent(9)};
    const auto with_steps = [&](int64_t steps) { return Shape{head[0], head[1], steps, head[3]}; };
    const int64_t added = random.between(1, 3);
    const int64_t steps = added + random.between(0, 5);
    const bool is_in_place = random.one_in(2);
    dnn::CacheWriteProblem p{
        {}, random_rows(random, with_steps(added)), random_rows(random, with_steps(steps))};
    p.cache = {{DType::f32, with_steps(random.between(1, steps))}, p.y.strides};
    KernelCase test_case{
        .inputs = {random.floats({extent_of(p.y)}), random.floats({extent_of(p.update)}),
                   random_whole_numbers(random, {DType::i64, {head[0]}}, 0, steps - added)},
        .output_extent = extent_of(p.y)};
    if (is_in_place) test_case.overwritten_input = 0;
    check_against_reference(random, test_case,
                            [&](const Kernels& k, int) { return k.cache_write(p); });
  });
}

}  // namespace
}  // namespace wrenlite::test
