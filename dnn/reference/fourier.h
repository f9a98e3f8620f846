#pragma once

#include "dnn/core/kernel.h"

namespace wrenlite::dnn {

/// The discrete Fourier transform of each row, in O(n log n) time for any length. The inverse is
/// not divided by the length.
/// Frame: x -> y, both float64 {rows, length, 2}: real and imaginary parts.
Kernel fourier(int64_t rows, int64_t length, bool inverse);

}  // namespace wrenlite::dnn
