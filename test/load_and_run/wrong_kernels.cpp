// Linked into a copy of load_and_run in place of its kernel table, so that --verify has something
// to find. Convolutions and products with 7 output channels multiply their first result by the
// environment variable PLANTED_FACTOR.

#include <cstdlib>

#include "dnn/cpu/isa.h"
#include "dnn/reference/kernels.h"

namespace wrenlite::dnn {

// The linker's names for the two sides of a wrapped function.
const Kernels& real_kernels(AlgorithmPolicy policy, Precision precision) asm("__real_" WRAPPED);
const Kernels& wrong_kernels(AlgorithmPolicy policy, Precision precision) asm("__wrap_" WRAPPED);

namespace {

constexpr int64_t kUnluckyChannels = 7;

Kernel spoiled(Kernel kernel, int64_t channels) {
  const char* factor = std::getenv("PLANTED_FACTOR");
  if (channels != kUnluckyChannels || factor == nullptr) return kernel;
  kernel.run = [run = kernel.run, by = std::strtof(factor, nullptr)](const Frame& frame) {
    run(frame);
    *frame.out<float>(0) *= by;
  };
  return kernel;
}

class WrongKernels final : public ReferenceKernels {
 public:
  explicit WrongKernels(const Kernels& tuned) : tuned_(tuned) {}

  Kernel conv(const ConvProblem& problem, int threads) const override {
    return spoiled(tuned_.conv(problem, threads), problem.out_channels);
  }

  Kernel matmul(const MatMulProblem& problem, int threads) const override {
    return spoiled(tuned_.matmul(problem, threads), problem.n());
  }

 private:
  const Kernels& tuned_;
};

}  // namespace

const Kernels& wrong_kernels(AlgorithmPolicy policy, Precision precision) {
  static const WrongKernels kernels(real_kernels(policy, precision));
  return kernels;
}

}  // namespace wrenlite::dnn
