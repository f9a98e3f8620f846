#include "test/passes/random_graph.h"

#include <catch2/catch.hpp>
#include <cmath>

#include "dnn/cpu/isa.h"
#include "dnn/reference/kernels.h"
#include "graph/builder.h"
#include "passes/passes.h"
#include "runtime/session.h"
#include "test/passes/boundary_graph.h"
#include "test/support/device.h"

namespace wrenlite::test {
namespace {

/// With a constant for its input the graph is folded node by node, on row-major tensors and the
/// reference kernels. So no pass, view or memory plan has a part in the expected values.
std::vector<Tensor> evaluate_plainly(const Graph& graph, const Tensor& input) {
  Builder builder;
  for (const Var output : builder.inline_graph(graph, {builder.constant(input)}))
    builder.output("", output);
  const SessionOptions options{.kernels = &dnn::reference_kernels(), .optimize = false};
  return Session(std::make_shared<const Graph>(builder.finish()), options).run({});
}

void check_close(const Tensor& actual, const Tensor& expected) {
  REQUIRE(actual.type() == expected.type());
  const std::span<float> got = actual.elements<float>();
  const std::span<float> wanted = expected.elements<float>();
  float largest = 1;
  float error = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    largest = std::max(largest, std::fabs(wanted[i]));
    const float difference = std::fabs(got[i] - wanted[i]);
    error = std::isnan(difference) ? INFINITY : std::max(error, difference);
  }
  REQUIRE(error <= 2e-5F * largest);
}

TEST_CASE("optimised and tuned runs of random graphs match plain evaluation as shapes change") {
  for_random_cases(250, [](Random& random) {
    const int64_t channels = random.extent(24);
    const Graph plain = random_graph(random, channels);
    Graph optimized = plain;
    passes::optimize_model(optimized);
    const auto shared = std::make_shared<const Graph>(std::move(optimized));

    std::vector<Tensor> inputs;
    std::vector<std::vector<Tensor>> expected;
    for (const int64_t most : {5, 18}) {
      inputs.push_back(random.floats(
          {random.between(1, 2), channels, random.between(1, most), random.between(1, most)}));
      expected.push_back(evaluate_plainly(plain, inputs.back()));
    }

    std::vector<SessionOptions> choices;
    for (const dnn::Kernels* kernels : dnn::runnable_cpu_kernels().subspan(1)) {
      choices.push_back({kernels, std::make_shared<dnn::ThreadPool>(random.between(1, 3))});
    }
    if (const auto device = device_under_test()) {
      choices.push_back({.kernels = &dnn::cpu_kernels(), .device = device});
    }
    for (const SessionOptions& options : choices) {
      Session session(shared, options);
      // A device replays a recording in the last run.
      for (const size_t run : {0, 1, 0, 0}) {
        const std::vector<Tensor> outputs = session.run({inputs[run]});
        for (size_t i = 0; i < outputs.size(); ++i) {
          CAPTURE(options.kernels->name(), options.pool->threads(), options.device != nullptr, run,
                  i);
          check_close(outputs[i], expected[run][i]);
        }
      }
    }
  });
}

TEST_CASE("plans of random graphs that are refitted give the same bits as new ones") {
  for_random_cases(300, [](Random& random) {
    const int64_t channels = random.extent(24);
    Graph graph = random_graph(random, channels);
    passes::optimize_model(graph);
    const auto shared = std::make_shared<const Graph>(std::move(graph));
    Session session(shared, {&dnn::cpu_kernels()});
    for (int run = 0; run < 16; ++run) {
      const int64_t most = random.pick({3, 12, 24});
      const Tensor input = random.floats({random.pick({1, 1, 1, 2, 3}), channels,
                                          random.between(1, most), random.between(1, most)});
      const std::vector<Tensor> refitted = session.run({input});
      const std::vector<Tensor> fresh = Session(shared, {&dnn::cpu_kernels()}).run({input});
      for (size_t i = 0; i < fresh.size(); ++i) {
        CAPTURE(run, i, describe(input.shape()));
        check_close(refitted[i], fresh[i]);
        REQUIRE(std::ranges::equal(refitted[i].elements<float>(), fresh[i].elements<float>()));
      }
    }
  });
}

TEST_CASE("random graphs that test whole numbers, ties and zeros match plain evaluation exactly") {
  for_random_cases(500, [](Random& random) {
    const DType dtype = random.pick({DType::f32, DType::f32, DType::f16});
    const int64_t channels = random.pick({1, 5, 16, 24});
    const Graph plain = boundary_graph(random, dtype, channels);
    const Tensor input =
        boundary_image(random, dtype, {1, channels, random.between(1, 13), random.between(1, 13)});
    const std::vector<Tensor> expected = evaluate_plainly(plain, input);
    Graph optimized = plain;
    passes::optimize_model(optimized);
    const auto shared = std::make_shared<const Graph>(std::move(optimized));

    for (const dnn::Kernels* kernels : dnn::runnable_cpu_kernels().subspan(1)) {
      const std::vector<Tensor> outputs = Session(shared, {kernels}).run({input});
      for (size_t i = 0; i < outputs.size(); ++i) {
        const std::vector<double> got = outputs[i].to_doubles();
        const std::vector<double> wanted = expected[i].to_doubles();
        const auto agree = [](double a, double b) {
          return a == b || (std::isnan(a) && std::isnan(b));
        };
        CAPTURE(kernels->name(), describe(dtype), i);
        REQUIRE(std::equal(got.begin(), got.end(), wanted.begin(), wanted.end(), agree));
      }
    }
  });
}

}  // namespace
}  // namespace wrenlite::test
