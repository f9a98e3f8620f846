// Times what the runtime itself costs: a loop's passes, and planning again for a new shape.

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "test/runtime/allocations.h"
#include "wrenlite/graph.h"

namespace wrenlite {
namespace {

/// The 10th percentile of the time that `work` takes.
double seconds_for(int rounds, FunctionRef<void()> work) {
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[rounds / 10];
}

Tensor zeros(const Shape& shape) { return Tensor::of(shape, std::vector<float>(shape.product())); }

/// Counts up in 4 floats. It ends at a limit, or when the data says so.
Graph counting_loop(Record what, bool has_condition) {
  Builder b;
  const Var passes = b.input("passes");
  LoopBuilder loop(b);
  const Var state = loop.state(b.constant(zeros({4})));
  const Var next = state + 1;
  loop.assign(state, next);
  loop.record(state, what);
  if (has_condition) {
    loop.repeat_while(slice(next, 0, 0, 1) < loop.fixed(cast(passes, DType::f32)));
  } else {
    loop.limit(passes);
  }
  b.output("recorded", loop.finish().records[0]);
  return b.finish();
}

void time_loop(const char* name, const Graph& graph) {
  std::printf("| %s |", name);
  int64_t allocations = 0;
  for (const int64_t passes : {10'000, 100'000}) {
    const TensorView input{{DType::i64, {}}, &passes};
    const Tensor output = zeros({passes, 4});
    const auto run = [&](Session& session) {
      session.run({&input, 1}, [&](size_t, const TensorType&) { return output.data(); });
    };
    Session session = make_session(graph);
    run(session);
    const int64_t before = test::allocation_count();
    run(session);
    allocations += test::allocation_count() - before;
    const double first = seconds_for(10, [&] {
      Session fresh = make_session(graph);
      run(fresh);
    });
    std::printf(" %.0f | %.0f |", 1e9 * first / passes,
                1e9 * seconds_for(10, [&] { run(session); }) / passes);
  }
  std::printf(" %d |\n", static_cast<int>(allocations));
}

/// One token through attention layers with a cache, with shapes computed as exporters write them.
Graph decoder(int layers, int64_t width) {
  Builder b;
  Var x = b.input("token");
  const Var cache = b.input("cache");
  const auto dense = [&](Var v) {
    return matmul(v, b.constant(zeros({width, width}))) + b.constant(zeros({width}));
  };
  const auto reshaped = [&](Var v, const Dims& tail) {
    const Var shape =
        concat({unsqueeze(extent(v, 0), {0}), unsqueeze(extent(v, 1), {0}), ints(b, tail)}, 0);
    return b.add(ops::Reshape{}, {v, shape});
  };
  const auto heads = [&](Var v) { return transpose(reshaped(dense(v), {4, -1}), {0, 2, 1, 3}); };
  for (int layer = 0; layer < layers; ++layer) {
    const Var keys = concat({cache, heads(x)}, 2);
    const Var values = concat({cache, heads(x)}, 2);
    const Var weights = softmax(matmul(heads(x), transpose(keys, {0, 1, 3, 2})) * 0.25, -1);
    x = b.add(ops::Normalize{},
              {x + dense(reshaped(transpose(matmul(weights, values), {0, 2, 1, 3}), {-1}))});
    x = b.add(ops::Normalize{}, {x + dense(relu(dense(x)))});
  }
  b.output("next", x);
  return b.finish();
}

void time_planning() {
  constexpr int64_t kWidth = 16;
  const Graph graph = decoder(12, kWidth);
  const Tensor token = zeros({1, 1, kWidth});
  Session session = make_session(graph);
  int64_t length = 0;
  const auto run = [&] { session.run({token, zeros({1, 4, ++length, kWidth / 4})}); };
  const double again = seconds_for(100, run);
  const double afresh = seconds_for(100, [&] {
    session.release_memory();
    run();
  });
  std::printf(
      "\nA decoder of %zu nodes is planned and run in %.2f ms, and in %.2f ms when only its cache "
      "has grown.\n",
      graph.nodes.size(), 1e3 * afresh, 1e3 * again);
}

}  // namespace
}  // namespace wrenlite

int main() {
  using namespace wrenlite;
  std::printf(
      "Nanoseconds per pass, its kernels included:\n\n"
      "| Loop | 10,000 passes, first run | later | 100,000 passes, first run | later | Allocations "
      "later |\n"
      "| --- | ---: | ---: | ---: | ---: | ---: |\n");
  time_loop("last, with a limit", counting_loop(Record::last, false));
  time_loop("sum, with a limit", counting_loop(Record::sum, false));
  time_loop("all, with a limit", counting_loop(Record::all, false));
  time_loop("all, until the data ends it", counting_loop(Record::all, true));
  time_planning();
}
