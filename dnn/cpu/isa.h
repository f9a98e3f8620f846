#pragma once

#include <span>

#include "dnn/core/kernels.h"
#include "dnn/core/precision.h"
#include "dnn/cpu/algorithm_cache.h"

namespace wrenlite::dnn {

/// The kernel tables that this processor can run, from the reference to the fastest.
std::span<const Kernels* const> runnable_cpu_kernels();

/// The table that the environment variable WRENLITE_ISA names, or else the fastest, without the
/// extensions that it turns off, as in "avx512,no-vnni". An Error if it names one that is unknown,
/// or that this processor cannot run, or if that table lacks the precision.
const Kernels& cpu_kernels(AlgorithmPolicy policy = AlgorithmPolicy::estimate,
                           Precision precision = Precision::float32);

}  // namespace wrenlite::dnn
