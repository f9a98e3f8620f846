#include "dnn/cpu/openblas.h"

#include <catch2/catch.hpp>

#include "dnn/cpu/isa.h"
#include "test/support/system.h"

namespace wrenlite::dnn {
namespace {

std::string_view algorithm_for(AlgorithmPolicy policy, const char* variable) {
  const Layout square = Layout::dense({DType::f32, {40, 40}});
  const test::ScopedVariable scope("WRENLITE_GEMM", variable);
  return cpu_kernels(policy).matmul({square, square, square, square}, 1).algorithm;
}

// build_scripts/test.sh openblas also runs the other tests of products with OpenBLAS forced.
TEST_CASE("OpenBLAS is used when it is asked for or has won a timing, and refused if absent") {
  using enum AlgorithmPolicy;
  if (cpu_kernels().name() == "reference") return;
  CHECK(algorithm_for(estimate, "") == "direct");
  CHECK_THROWS_WITH(algorithm_for(estimate, "other"), Catch::Contains("has only: wrenlite"));
  if (!cpu::has_openblas()) {
    CHECK_THROWS_WITH(algorithm_for(estimate, "openblas"), Catch::EndsWith("has only: wrenlite"));
    return;
  }
  CHECK(algorithm_for(estimate, "openblas") == "openblas");

  AlgorithmCache& cache = AlgorithmCache::instance();
  const std::string problem =
      fmt::format("product of {0} and {0}, {1}, 1 threads", Shape{40, 40}, cpu_kernels().name());
  const bool has_won = algorithm_for(recall_or_measure, "") == "openblas";
  CHECK(cache.find(problem) == (has_won ? "openblas" : "wrenlite"));
  cache.insert(problem, "openblas");
  CHECK(algorithm_for(recall_or_estimate, "") == "openblas");
  CHECK(algorithm_for(recall_or_estimate, "wrenlite") == "direct");
  CHECK(algorithm_for(estimate, "") == "direct");
}

}  // namespace
}  // namespace wrenlite::dnn
