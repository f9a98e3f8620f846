#include "runtime/model.h"

#include <array>
#include <catch2/catch.hpp>
#include <set>
#include <thread>

#include "test/support/graphs.h"

namespace wrenlite {
namespace {

constexpr std::array<size_t, 1> kFirstOutput = {0};

std::shared_ptr<Model> model_of(Builder& builder, int threads = 1) {
  return std::make_shared<Model>(std::make_shared<const Graph>(builder.finish()),
                                 SessionOptions{.kernels = &dnn::cpu_kernels(),
                                                .pool = std::make_shared<dnn::ThreadPool>(threads)},
                                 std::make_shared<Budget>());
}

TEST_CASE("one worker rests for each further run of a model") {
  Builder b;
  b.output("y", b.input("x") * 2.0);
  const auto model = model_of(b, 3);
  const auto threads_used = [&] {
    std::mutex mutex;
    std::set<int> used;
    model->options().pool->parallel_for(60, [&](int64_t, int thread) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      const std::lock_guard lock(mutex);
      used.insert(thread);
    });
    return used;
  };
  const Model::Lease first(*model);
  const Model::Lease second(*model);
  CHECK(!threads_used().contains(1));
  const Model::Lease third(*model);
  CHECK(threads_used() == std::set{2});
}

TEST_CASE("a run at the memory limit frees the arenas of idle sessions") {
  constexpr int64_t kSide = 512;
  constexpr int64_t kProductBytes = kSide * kSide * 4;
  Builder b;
  const Var first = b.input("column");
  const Var product = matmul(first, b.input("row"));
  b.output("y", matmul(product, b.input("last")));
  const auto model = model_of(b);
  model->budget()->set_memory_limit(kProductBytes * 7 / 4);

  const test::Floats ones(kSide, 1);
  const TensorView column{{DType::f32, {kSide, 1}}, ones.data()};
  const std::array<TensorView, 3> inputs = {
      column, {{DType::f32, {1, kSide}}, ones.data()}, column};
  const auto run = [&] {
    test::Floats y(kSide);
    model->run(inputs, kFirstOutput, [&](size_t, const TensorType&) { return y.data(); });
    return y;
  };
  {
    const Model::Lease first_slot(*model);
    CHECK(run() == test::Floats(kSide, kSide));
  }
  CHECK(run() == test::Floats(kSide, kSide));
  CHECK(model->options().arena->size() >= kProductBytes);
}

}  // namespace
}  // namespace wrenlite
