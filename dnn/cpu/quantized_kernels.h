#pragma once

#include "dnn/cpu/micro_kernels.h"
#include "dnn/reference/quantized_kernels.h"

namespace wrenlite::dnn::cpu {

class TunedQuantizedKernels final : public ReferenceQuantizedKernels {
 public:
  explicit TunedQuantizedKernels(const MicroKernels& micro) : micro_(micro) {}

 private:
  const MicroKernels& micro_;
};

}  // namespace wrenlite::dnn::cpu
