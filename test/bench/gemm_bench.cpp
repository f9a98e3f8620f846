// Measures this processor's multiply-add peak on one core, and large matrix products against it.
// The two alternate, so that both see the same clock speed. Prints one line of JSON.

#include <algorithm>
#include <chrono>

#include "dnn/cpu/isa.h"

namespace wrenlite {
namespace {

constexpr int kRounds = 40;
// More than any processor's multiply-add units times their latency, and fewer than its registers.
constexpr int kChains = 12;
constexpr int kPeakSteps = 2'000'000;

/// Runs independent chains of multiply-adds in registers, and returns the operations done.
template <class Vector>
[[gnu::always_inline]] inline double run_chains() {
  static volatile float opaque = 1;
  Vector sums[kChains];
  for (Vector& sum : sums) sum = Vector{} + opaque;
  const Vector factor = Vector{} + opaque * 0.5F;
  for (int step = 0; step < kPeakSteps; ++step) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  for (const Vector& sum : sums)
    opaque = sum[0] * sum[1] * sum[2] * sum[3] * sum[sizeof sum / sizeof(float) - 1];
  return 2.0 * kChains * kPeakSteps * sizeof(Vector) / sizeof(float);
}

double run_128_bits() { return run_chains<float __attribute__((vector_size(16)))>(); }

#if defined(__x86_64__)
[[gnu::target("avx2,fma")]] double run_256_bits() {
  return run_chains<float __attribute__((vector_size(32)))>();
}
[[gnu::target("avx512f")]] double run_512_bits() {
  return run_chains<float __attribute__((vector_size(64)))>();
}
#endif

double run_at_peak([[maybe_unused]] std::string_view isa) {
#if defined(__x86_64__)
  if (isa == "avx512") return run_512_bits();
  if (isa == "avx2") return run_256_bits();
#endif
  return run_128_bits();
}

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
    peak = std::max(peak, rate_of([&] { return run_at_peak(kernels.name()); }));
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
