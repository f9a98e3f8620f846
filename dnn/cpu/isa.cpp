#include "dnn/cpu/isa.h"

#include <cstdlib>

#include "dnn/cpu/kernels.h"

namespace wrenlite::dnn {
namespace {

template <const cpu::MicroKernels& Micro>
const Kernels* tuned(AlgorithmPolicy policy) {
  static const std::array<cpu::TunedKernels, 3> by_policy = {
      {{Micro, AlgorithmPolicy::estimate},
       {Micro, AlgorithmPolicy::recall_or_estimate},
       {Micro, AlgorithmPolicy::recall_or_measure}}};
  return &by_policy.at(static_cast<size_t>(policy));
}

/// The conditions mirror the compiler flags in dnn/CMakeLists.txt.
std::vector<const Kernels*> find_runnable(AlgorithmPolicy policy) {
  std::vector<const Kernels*> tables = {&reference_kernels()};
#if defined(__x86_64__)
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  if (__builtin_cpu_supports("ssse3"))
    tables.push_back(tuned<cpu::baseline::kMicroKernels>(policy));
  if (has_avx2) tables.push_back(tuned<cpu::avx2::kMicroKernels>(policy));
  if (has_avx512) tables.push_back(tuned<cpu::avx512::kMicroKernels>(policy));
#elif defined(__aarch64__)
  tables.push_back(tuned<cpu::neon::kMicroKernels>(policy));
#else
  tables.push_back(tuned<cpu::baseline::kMicroKernels>(policy));
#endif
  return tables;
}

}  // namespace

std::span<const Kernels* const> runnable_cpu_kernels() {
  static const std::vector<const Kernels*> tables = find_runnable(AlgorithmPolicy::estimate);
  return tables;
}

const Kernels& cpu_kernels(AlgorithmPolicy policy, Precision precision) {
  require(precision == Precision::float32, "this processor has no {} arithmetic",
          describe(precision));
  const std::vector<const Kernels*> tables = find_runnable(policy);
  const char* wanted = std::getenv("WRENLITE_ISA");
  if (wanted == nullptr || *wanted == '\0') return *tables.back();
#if defined(__aarch64__)
  if (std::string_view(wanted) == "baseline") wanted = "neon";
#endif
  std::string names;
  for (const Kernels* kernels : tables) {
    if (kernels->name() == wanted) return *kernels;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", kernels->name());
  }
  fail("WRENLITE_ISA is '{}', but this processor can run only: {}", wanted, names);
}

}  // namespace wrenlite::dnn
