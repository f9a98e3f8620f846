#pragma once

#include "dnn/core/attention.h"

namespace wrenlite::dnn {

/// Turns one row of each of `heads`, by these cosines and sines. Rows are `pitch` apart.
using RotateRows = void (*)(const float* x, int64_t x_pitch, const float* cosines,
                            const float* sines, float* y, int64_t y_pitch, int64_t heads,
                            int64_t pairs);

Kernel rotary_with(const RotaryProblem& p, RotateRows rotate, std::string_view algorithm);

}  // namespace wrenlite::dnn
