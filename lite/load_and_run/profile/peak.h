// What this processor can do at best, by measurement.
#pragma once

#include <string_view>

#include "dnn/core/thread_pool.h"

namespace wrenlite::tool {

/// Runs float32 multiply-adds in the registers of an instruction set, for about a millisecond, and
/// returns the number of operations.
double run_multiply_adds(std::string_view isa);

/// Operations per second with the widest instruction set, on all of the pool's threads together.
double measure_peak_rate(dnn::ThreadPool& pool);

/// Bytes per second that the pool's threads read together.
struct Bandwidth {
  double cache = 0;
  double memory = 0;
};

Bandwidth measure_bandwidth(dnn::ThreadPool& pool);

}  // namespace wrenlite::tool
