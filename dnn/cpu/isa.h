#pragma once

#include <span>

#include "dnn/core/kernels.h"
#include "dnn/cpu/algorithm_cache.h"

namespace wrenlite::dnn {

/// The kernel tables that this processor can run, from the reference to the fastest.
std::span<const Kernels* const> runnable_cpu_kernels();

/// The table that the environment variable WRENLITE_ISA names, or else the fastest. An Error if it
/// names one that is unknown, or that this processor cannot run.
const Kernels& cpu_kernels(AlgorithmPolicy policy = AlgorithmPolicy::estimate);

}  // namespace wrenlite::dnn
