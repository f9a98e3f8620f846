// The loops for 32-bit ARM with NEON.
//
// That NEON takes denormals for zero, and has no division, square root or float64. So these are the
// portable loops, with NEON only for integer products, and for the sums of float products in steps
// that may flush denormals anyway. Those are nearly all of a trained model's work.

#if defined(__arm__)

#include "dnn/core/platform.h"
#include "dnn/cpu/micro_kernels.h"
#include "dnn/cpu/quantized_loops.h"

namespace wrenlite::dnn::cpu::armv7 {

// From the files of micro/ that are also compiled for NEON.
void gemm(const GemmArgs& args);
void depthwise(const DepthwiseArgs& args);
extern const DotLoops kInt16Dot;

/// The activations of those products.
void unary(const Activation& activation, Source x, Target y, int64_t rows, int64_t columns) {
  portable::kMicroKernels.unary(activation, x, y, rows, columns);
}

namespace {

bool may_flush() { return platform::denormals() == platform::Denormals::zero; }

MicroKernels with_neon(MicroKernels loops) {
  loops.name = "armv7";
  loops.gemm = [](const GemmArgs& args) {
    (may_flush() ? gemm : portable::kMicroKernels.gemm)(args);
  };
  loops.depthwise = [](const DepthwiseArgs& args) {
    (may_flush() ? depthwise : portable::kMicroKernels.depthwise)(args);
  };
  if (loops.quantized != nullptr) {
    static QuantizedLoops quantized = *loops.quantized;
    quantized.int16_dot = &kInt16Dot;
    loops.quantized = &quantized;
  }
  return loops;
}

}  // namespace

// Before the static objects of a host that links the static library.
[[gnu::init_priority(101)]] const MicroKernels kMicroKernels = with_neon(portable::kMicroKernels);

}  // namespace wrenlite::dnn::cpu::armv7

#endif
