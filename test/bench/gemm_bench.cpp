// Measures this processor's multiply-add peak on one core, and large matrix products against it.
// The two alternate, so that both see the same clock speed. Prints one line of JSON.

#include <algorithm>
#include <chrono>

#include "dnn/cpu/isa.h"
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
  const dnn::Kernel kernel = kernels.matmul({square, square, square, square, {}, b}, 1);
  const Buffer scratch(kernel.scratch_bytes);
  dnn::ThreadPool this_thread;
  const std::array<const void*, 4> inputs = {a.data(), b.data()};
  void* const output = y.data();

  double peak = 0;
  double gemm = 0;
  for (int round = 0; round < kRounds; ++round) {
    peak = std::max(peak, rate_of([&] { return tool::run_multiply_adds(kernels.name()); }));
    gemm = std::max(gemm, rate_of([&] {
                      kernel.run({inputs.data(), &output, scratch.data(), &this_thread});
                      return 2.0 * static_cast<double>(size * size * size);
                    }));
  }
  fmt::print(R"({{"isa": "{}", "size": {}, "peak_gflops": {:.1f}, "gemm_gflops": {:.1f}}})"
             "\n",
             kernels.name(), size, peak, gemm);
}

}  // namespace
}  // namespace wrenlite

int main() { wrenlite::measure(wrenlite::dnn::cpu_kernels(), 1024); }
