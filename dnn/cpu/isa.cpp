#include "dnn/cpu/isa.h"

#include <cstdlib>

#include "dnn/cpu/kernels.h"

namespace wrenlite::dnn {
namespace {

template <const cpu::MicroKernels& Micro>
const Kernels* tuned() {
  static const cpu::TunedKernels kernels(Micro);
  return &kernels;
}

/// The conditions mirror the compiler flags in dnn/CMakeLists.txt.
std::vector<const Kernels*> find_runnable() {
  std::vector<const Kernels*> tables = {&reference_kernels()};
#if defined(__x86_64__)
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  if (__builtin_cpu_supports("ssse3")) tables.push_back(tuned<cpu::baseline::kMicroKernels>());
  if (has_avx2) tables.push_back(tuned<cpu::avx2::kMicroKernels>());
  if (has_avx512) tables.push_back(tuned<cpu::avx512::kMicroKernels>());
#elif defined(__aarch64__)
  tables.push_back(tuned<cpu::neon::kMicroKernels>());
#else
  tables.push_back(tuned<cpu::baseline::kMicroKernels>());
#endif
  return tables;
}

}  // namespace

std::span<const Kernels* const> runnable_cpu_kernels() {
  static const std::vector<const Kernels*> tables = find_runnable();
  return tables;
}

const Kernels& cpu_kernels() {
  const char* wanted = std::getenv("WRENLITE_ISA");
  if (wanted == nullptr || *wanted == '\0') return *runnable_cpu_kernels().back();
#if defined(__aarch64__)
  if (std::string_view(wanted) == "baseline") wanted = "neon";
#endif
  std::string names;
  for (const Kernels* kernels : runnable_cpu_kernels()) {
    if (kernels->name() == wanted) return *kernels;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", kernels->name());
  }
  fail("WRENLITE_ISA is '{}', but this processor can run only: {}", wanted, names);
}

}  // namespace wrenlite::dnn
