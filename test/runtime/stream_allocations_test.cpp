// A token of a decoder whose cache and mask grow, so that its plan is refitted each time.

#include <catch2/catch.hpp>
#include <cfloat>

#include "ops/layers/attention_variants.h"
#include "ops/shape/range.h"
#include "ops/shape/reshape.h"
#include "ops/shape/view.h"
#include "runtime/stream.h"
#include "test/runtime/allocations.h"
#include "test/support/graphs.h"
#include "test/support/random.h"

namespace wrenlite {
namespace {

using namespace test;

constexpr int64_t kWidth = 32;

/// The token, the mask, the keys and the values, to the result and the next keys and values.
using Layer = std::vector<Var> (*)(Var x, Var mask, Var keys, Var values);

Var project(Var x, int seed) {
  return matmul(x, x.builder().constant(Random(seed).floats({kWidth, kWidth})));
}

Var extent_of(Var x, int64_t axis) {
  return gather(shape_of(x), x.builder().constant(Tensor::scalar(axis)), 0);
}

/// As PyTorch exports it: the mask is built from shapes, and the heads are repeated.
std::vector<Var> exported_layer(Var x, Var mask, Var past_keys, Var past_values) {
  Builder& b = x.builder();
  const Var total = extent_of(mask, 1);
  const Var positions = b.add(ops::Range{}, {total * 0.0, total, total * 0.0 + 1});
  const Var is_seen = binary(BinaryFunction::less_equal, positions, extent_of(past_keys, 2));
  const Var term = where(is_seen, cast(mask, DType::f32) - 1.0, scalar_like(x, -1)) * FLT_MAX;

  const auto heads = [&](int seed) {
    return transpose(reshape(project(x, seed), {1, 1, 2, 16}), {0, 2, 1, 3});
  };
  const auto repeated = [&](Var cache) {
    const auto shape = [&](const Dims& first) {
      return concat({ints(b, first), unsqueeze(extent_of(cache, 2), {0}), ints(b, {16})}, 0);
    };
    const Var twice = b.add(ops::Expand{}, {unsqueeze(cache, {2}), shape({1, 2, 2})});
    return b.add(ops::Reshape{}, {twice, shape({1, 4})});
  };
  const Var keys = concat({past_keys, heads(1)}, 2);
  const Var values = concat({past_values, heads(2)}, 2);
  const Var scores =
      matmul(concat({heads(3), heads(4)}, 1), transpose(repeated(keys), {0, 1, 3, 2}));
  return {matmul(softmax(scores * 0.25 + term, -1), repeated(values)), keys, values};
}

/// As onnxruntime-genai's builder writes it.
std::vector<Var> grouped_layer(Var x, Var mask, Var keys, Var values) {
  const Var last = cast(reduce(Reduction::sum, mask, {1}) - 1.0, DType::i32);
  const Var angles = x.builder().constant(Random(5).floats({1000, 8}));
  return x.builder().add(ops::GroupQueryAttention{.query_heads = 2, .key_heads = 2},
                         {project(x, 1), project(x, 2), project(x, 3), keys, values, last,
                          cast(extent_of(mask, 1), DType::i32), angles, angles},
                         3);
}

TEST_CASE("a stream's token allocates only when its cache or its mask outgrows its memory") {
  const Layer layer = GENERATE(exported_layer, grouped_layer);
  Builder b;
  add_outputs(b, std::apply(layer, std::array{b.input("x"), b.input("mask"), b.input("keys"),
                                              b.input("values")}));
  const Subgraph graph = b.finish_shared();
  const SessionOptions options{.kernels = &dnn::cpu_kernels()};
  const TensorView empty{{DType::f32, {1, 2, 0, 16}}};
  Stream stream(Model(graph, options, std::make_shared<Budget>()),
                std::array{Stream::Tie{2, 1, empty}, Stream::Tie{3, 2, empty}});

  constexpr int64_t kWarmTokens = 100;
  constexpr int64_t kTokens = 600;
  const Ints ones(kTokens, 1);
  Random random(6);
  std::vector<Tensor> fed_back = {{}, Tensor(empty.type), Tensor(empty.type)};
  Session plain(graph, options);
  int allocating_tokens = 0;
  for (int64_t length = 1; length <= kTokens; ++length) {
    const Tensor x = random.floats({1, 1, kWidth});
    const TensorView mask{{DType::i64, {1, length}}, ones.data()};
    fed_back = plain.run({x, Tensor::copy_of(mask), fed_back[1], fed_back[2]});
    const Tensor y(fed_back[0].type());

    const int64_t before = allocation_count();
    stream.run(std::array{x.view(), mask}, std::array{size_t{0}},
               [&](size_t, const TensorType&) { return y.data(); });
    allocating_tokens += length > kWarmTokens && allocation_count() > before ? 1 : 0;
    REQUIRE(floats(y) == floats(fed_back[0]));
  }
  // The caches, the arena and the mask's pieces each grow by a quarter or more.
  CHECK(allocating_tokens <= 25);
}

}  // namespace
}  // namespace wrenlite
