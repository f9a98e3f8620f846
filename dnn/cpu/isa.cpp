#include "dnn/cpu/isa.h"

#include <cstdlib>

#include "dnn/core/platform.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/dot/bfloat16_kernels.h"

namespace wrenlite::dnn {
namespace {

/// The extensions that dnn/CMakeLists.txt adds to an instruction set.
struct Extensions {
  bool int8_dot = false;
  bool bfloat16_dot = false;
};

template <class Table, const cpu::MicroKernels& Micro>
const Kernels* table_for(AlgorithmPolicy policy, bool has_int8_dot) {
  static const auto* const by_policy =
      new std::array<Table, 3>{{{Micro, AlgorithmPolicy::estimate, has_int8_dot},
                                {Micro, AlgorithmPolicy::recall_or_estimate, has_int8_dot},
                                {Micro, AlgorithmPolicy::recall_or_measure, has_int8_dot}}};
  return &by_policy->at(static_cast<size_t>(policy));
}

/// An instruction set that this processor has.
struct Runnable {
  const Kernels* float32;
  const Kernels* bfloat16 = nullptr;
};

template <Literal Name, const cpu::MicroKernels& Micro>
void add_tuned(std::vector<Runnable>& tables, AlgorithmPolicy policy, Extensions has = {}) {
  if constexpr (is_selected("isa", Name.text)) {
    tables.push_back({table_for<cpu::TunedKernels, Micro>(policy, has.int8_dot)});
    if constexpr (is_selected("feature", "bfloat16")) {
      if (has.bfloat16_dot)
        tables.back().bfloat16 = table_for<cpu::BFloat16Kernels, Micro>(policy, has.int8_dot);
    }
  }
}

/// The conditions mirror the compiler flags in dnn/CMakeLists.txt.
std::vector<Runnable> find_runnable(AlgorithmPolicy policy) {
  std::vector<Runnable> tables = {{&reference_kernels()}};
#if defined(__x86_64__)
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  if (__builtin_cpu_supports("ssse3"))
    add_tuned<"baseline", cpu::baseline::kMicroKernels>(tables, policy);
  if (has_avx2) add_tuned<"avx2", cpu::avx2::kMicroKernels>(tables, policy);
  if (has_avx512) {
    const Extensions has{__builtin_cpu_supports("avx512vnni") != 0,
                         __builtin_cpu_supports("avx512bf16") != 0};
    add_tuned<"avx512", cpu::avx512::kMicroKernels>(tables, policy, has);
  }
#elif defined(__aarch64__)
  add_tuned<"neon", cpu::neon::kMicroKernels>(tables, policy, {platform::has_arm_dot_product()});
#else
  add_tuned<"baseline", cpu::baseline::kMicroKernels>(tables, policy);
#endif
  return tables;
}

Runnable find_wanted(AlgorithmPolicy policy) {
  const std::vector<Runnable> tables = find_runnable(policy);
  const char* wanted = std::getenv("WRENLITE_ISA");
  if (wanted == nullptr || *wanted == '\0') return tables.back();
#if defined(__aarch64__)
  if (std::string_view(wanted) == "baseline") wanted = "neon";
#endif
  std::string names;
  for (const Runnable& table : tables) {
    if (table.float32->name() == wanted) return table;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", table.float32->name());
  }
  fail_unsupported("WRENLITE_ISA is '{}', but this processor can run only: {}", wanted, names);
}

}  // namespace

std::span<const Kernels* const> runnable_cpu_kernels() {
  static const auto* const tables = new auto([] {
    std::vector<const Kernels*> all;
    for (const Runnable& table : find_runnable(AlgorithmPolicy::estimate))
      all.push_back(table.float32);
    return all;
  }());
  return *tables;
}

const Kernels& cpu_kernels(AlgorithmPolicy policy, Precision precision) {
  const Runnable table = find_wanted(policy);
  if (precision == Precision::float32) return *table.float32;
  require_supported(precision == Precision::bfloat16, "{} arithmetic needs a GPU",
                    describe(precision));
  require_selected<"feature", "bfloat16">();
  require_supported(
      table.bfloat16 != nullptr,
      "bfloat16 arithmetic needs AVX-512 BF16, which the {} kernels on this processor lack",
      table.float32->name());
  return *table.bfloat16;
}

}  // namespace wrenlite::dnn
