// Measures this processor's multiply-add peak on one core, and large matrix products against it.
// A build with OpenBLAS measures that too. They alternate, so that all see the same clock speed.
// Prints one line of JSON.

#include <algorithm>
#include <chrono>

#include "dnn/cpu/isa.h"
#include "dnn/cpu/kernels.h"
#include "dnn/cpu/openblas.h"
#include "lite/load_and_run/profile/peak.h"

namespace wrenlite {
namespace {

constexpr int kRounds = 40;

/// GFLOP/s of work that returns its operation count.
double rate_of(FunctionRef<double()> work) {
  const auto start = std::chrono::steady_clock::now();
  const double operations = work();
  return operations /
         std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

void measure(const dnn::Kernels& kernels, int64_t size) {
  const Layout square = Layout::dense({DType::f32, {size, size}});
  const Tensor a(square);
  const Tensor b(square);
  const Tensor y(square);
  for (const Tensor& operand : {a, b}) std::ranges::fill(operand.elements<float>(), 0.37F);
  const dnn::MatMulProblem problem{square, square, square, square, {}, b};
  const dnn::Kernel ours = kernels.matmul(problem, 1);
  const auto* tuned = dynamic_cast<const dnn::cpu::TunedKernels*>(&kernels);
  const dnn::Kernel theirs = tuned ? openblas_kernel(tuned->micro(), problem, 1) : dnn::Kernel();
  const Buffer scratch(std::max(ours.scratch_bytes, theirs.scratch_bytes));
  dnn::ThreadPool this_thread;
  const std::array<const void*, 4> inputs = {a.data(), b.data()};
  void* const output = y.data();

  const auto rate_of_kernel = [&](const dnn::Kernel& kernel) {
    return rate_of([&] {
      kernel.run({inputs.data(), &output, scratch.data(), &this_thread});
      return 2.0 * static_cast<double>(size * size * size);
    });
  };

  double peak = 0;
  double gemm = 0;
  double openblas = 0;
  for (int round = 0; round < kRounds; ++round) {
    peak = std::max(peak, rate_of([&] { return tool::run_multiply_adds(kernels.name()); }));
    gemm = std::max(gemm, rate_of_kernel(ours));
    if (theirs.run) openblas = std::max(openblas, rate_of_kernel(theirs));
  }
  fmt::print(R"({{"isa": "{}", "size": {}, "peak_gflops": {:.1f}, "gemm_gflops": {:.1f}{}}})"
             "\n",
             kernels.name(), size, peak, gemm,
             theirs.run ? fmt::format(R"(, "openblas_gflops": {:.1f})", openblas) : "");
}

}  // namespace
}  // namespace wrenlite

int main() { wrenlite::measure(wrenlite::dnn::cpu_kernels(), 1024); }
