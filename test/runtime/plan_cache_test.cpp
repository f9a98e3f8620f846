#include <catch2/catch.hpp>
#include <map>
#include <random>

#include "dnn/core/budget.h"
#include "ops/control/control_flow.h"
#include "ops/control/if.h"
#include "ops/indexing/nonzero.h"
#include "test/runtime/allocations.h"
#include "test/support/graphs.h"

namespace wrenlite {
namespace {

using namespace test;

constexpr int64_t kMebibyte = 1 << 20;
constexpr int64_t kFloatsPerMebibyte = kMebibyte / sizeof(float);

/// Puts this thread under a memory limit.
class Limit {
 public:
  explicit Limit(int64_t mebibytes) { budget_->set_memory_limit(mebibytes * kMebibyte); }

 private:
  std::shared_ptr<Budget> budget_ = std::make_shared<Budget>();
  Budget::Scope scope_{budget_.get()};
};

/// Keeps the most memory that was allocated at once.
class Meter final : public Allocator {
 public:
  void* allocate(size_t bytes, size_t alignment) override {
    void* memory = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
    peak = std::max(peak, in_use_ += sizes_[memory] = bytes);
    return memory;
  }

  void free(void* memory) override {
    in_use_ -= sizes_.extract(memory).mapped();
    std::free(memory);
  }

  int64_t peak = 0;

 private:
  std::map<void*, int64_t> sizes_;
  int64_t in_use_ = 0;
};

Tensor filled(int64_t size, float value) { return Tensor::of<float>({size}, Floats(size, value)); }
Var sum(Var x) { return reduce(Reduction::sum, x, {}); }
Var is_positive(Var x) { return binary(BinaryFunction::less, scalar_like(x, 0), x); }

Subgraph adding(double term) {
  Builder b;
  b.output("y", b.input("x") + term);
  return std::make_shared<const Graph>(b.finish());
}

/// Adds 2^i for each positive element i of `signs`. Each choice waits for the one before it, so the
/// plans form a tree.
Var branching(Var x, Var signs, int depth) {
  for (int i = 0; i < depth; ++i) {
    const Var sign = slice(signs, 0, i, i + 1) * (slice(x, 0, 0, 1) + 1.0);
    x = x.builder().add(ops::If{adding(1 << i), adding(0)}, {is_positive(sign), x});
  }
  return x;
}

Floats signs_of(uint32_t bits, int depth) {
  Floats signs;
  for (int i = 0; i < depth; ++i) signs.push_back((bits >> i & 1) != 0 ? 1 : -1);
  return signs;
}

Var doubled_in_a_loop(Var x, Var passes) {
  LoopBuilder loop(x.builder());
  loop.limit(passes);
  const Var state = loop.state(x);
  // The sum is 0, and is there to need working memory.
  loop.assign(state, state * 2.0 + sum(state - state));
  return loop.finish().states[0];
}

/// Runs into memory that counts against no limit, and returns the first element of the result.
float run(Session& session, const std::vector<Tensor>& inputs) {
  std::vector<TensorView> views;
  views.reserve(inputs.size());
  for (const Tensor& input : inputs) views.push_back(input.view());
  Floats result;
  session.run(views, [&](size_t, const TensorType& type) {
    result.resize(type.shape.product());
    return result.data();
  });
  return result.at(0);
}

TEST_CASE("a tree of plans is bounded by the bytes that its loops hold") {
  constexpr int kDepth = 10;
  Builder b;
  const Var x = b.input("x");
  const Var chosen = branching(x, b.input("signs"), kDepth);
  b.output("y", doubled_in_a_loop(chosen, b.constant(Tensor::scalar<int64_t>(2))));
  const auto meter = std::make_shared<Meter>();
  Session session(std::make_shared<const Graph>(b.finish()),
                  {.kernels = &dnn::cpu_kernels(), .arena = std::make_shared<Arena>(meter)});

  // Each leaf's loop has an arena of its own, which comes to 50 MiB in all.
  for (uint32_t bits = 0; bits < 1000; bits += 5) {
    const Tensor signs = Tensor::of({kDepth}, signs_of(bits, kDepth));
    REQUIRE(run(session, {filled(kFloatsPerMebibyte / 4, 0), signs}) == 4 * bits);
  }
  CHECK(meter->peak > kMebibyte);
  CHECK(meter->peak < 16 * kMebibyte);
}

TEST_CASE("plans are evicted in the middle of a loop whose body branches") {
  constexpr int kDepth = 6;
  constexpr int64_t kPasses = 100;
  Builder b;
  const Var x = b.input("x");
  LoopBuilder loop(b);
  loop.limit(b.constant(Tensor::scalar(kPasses)));
  const Var state = loop.state(x);
  const Var signs = gather(loop.fixed(b.input("signs")), loop.counter(), 0);
  loop.assign(state, branching(state, signs, kDepth));
  b.output("y", loop.finish().states[0]);
  Session session = session_of(b);

  std::mt19937 random(1);
  Floats all_signs;
  float expected = 0;
  for (int pass = 0; pass < kPasses; ++pass) {
    const uint32_t bits = random() % (1 << kDepth);
    for (const float sign : signs_of(bits, kDepth)) all_signs.push_back(sign);
    expected += static_cast<float>(bits);
  }
  const std::vector<Tensor> inputs = {filled(kFloatsPerMebibyte / 4, 0),
                                      Tensor::of({kPasses, kDepth}, all_signs)};
  const Limit limit(4);
  CHECK(run(session, inputs) == expected);
}

TEST_CASE("eight sizes keep their plans, however large they are") {
  Builder b;
  const Var x = b.input("x");
  b.output("y", sum(branching(x * 2.0, x, 1)));
  Session session = session_of(b);
  const Tensor ones = filled(4 * kFloatsPerMebibyte, 1);
  float result = 0;
  const auto allocations = [&] {
    const int64_t before = allocation_count();
    for (int64_t less = 0; less < 8; ++less) {
      const TensorView input{{DType::f32, {ones.size() - less}}, ones.data()};
      session.run({&input, 1}, [&](size_t, const TensorType&) { return &result; });
    }
    return allocation_count() - before;
  };

  CHECK(allocations() > 0);
  CHECK(allocations() == 0);
  CHECK(result == 3 * (ones.size() - 7));
}

TEST_CASE("the plans of other sizes make room for a run") {
  Builder b;
  const Var x = b.input("x");
  b.output("y", doubled_in_a_loop(x, b.input("passes")));
  Session session = session_of(b);

  const Tensor passes = Tensor::scalar<int64_t>(3);
  std::vector<Tensor> sizes(4);
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = filled(kFloatsPerMebibyte + i, 1);

  // Each plan's loop holds its state twice, and an arena as large.
  const Limit limit(4);
  for (const Tensor& ones : sizes) CHECK(run(session, {ones, passes}) == 8);
}

TEST_CASE("an arena that an earlier run made large makes room for a loop") {
  Builder b;
  const Var x = b.input("x");
  const Var y = b.input("y");
  const Var spread = sum(x - sum(x * x));
  b.output("z", doubled_in_a_loop(y + spread, b.input("passes")));
  Session session = session_of(b);
  const Tensor passes = Tensor::scalar<int64_t>(2);
  const Tensor small = filled(1, 0);
  const Tensor large = filled(7 * kFloatsPerMebibyte, 0);
  const Tensor medium = filled(kFloatsPerMebibyte, 1);

  const Limit limit(8);
  CHECK(run(session, {large, small, passes}) == 0);
  CHECK(run(session, {small, medium, passes}) == 4);
}

TEST_CASE("a result whose size depends on data makes room for a larger one") {
  Builder b;
  b.output("y", sum(cast(b.add(ops::NonZero{}, {b.input("x")}), DType::f32) * 0.0 + 1.0));
  Session session = session_of(b);
  const Tensor x = filled(kFloatsPerMebibyte, 0);

  // The indices take nearly 2 MiB, and the arena nearly 1.
  const Limit limit(3);
  for (const int count : {220'000, 230'000}) {
    std::fill_n(x.elements<float>().begin(), count, 1);
    CHECK(run(session, {x}) == count);
  }
}

}  // namespace
}  // namespace wrenlite
