#include "dnn/cpu/isa.h"

#include <cstdlib>

#include "dnn/reference/kernels.h"

namespace wrenlite::dnn {

std::span<const Kernels* const> runnable_cpu_kernels() {
  static const std::vector<const Kernels*> tables = {&reference_kernels()};
  return tables;
}

const Kernels& cpu_kernels() {
  const char* wanted = std::getenv("WRENLITE_ISA");
  if (wanted == nullptr || *wanted == '\0') return *runnable_cpu_kernels().back();
  std::string names;
  for (const Kernels* kernels : runnable_cpu_kernels()) {
    if (kernels->name() == wanted) return *kernels;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", kernels->name());
  }
  fail("WRENLITE_ISA is '{}', but this processor can run only: {}", wanted, names);
}

}  // namespace wrenlite::dnn
