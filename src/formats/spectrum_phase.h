#pragma once

#include "graph/graph.h"

namespace wrenlite::formats {

/// Restores the phase of a spectrum at frequency 0, and in empty bins, where it is 0.
///
/// ONNX has no atan2, and exporters spell its left half as `im > 0 ? atan + pi : atan - pi`. That
/// gives -pi at im = 0, where PyTorch has +pi, and so has ONNX Runtime through its rounding errors.
/// So for the results of a DFT the test heeds the sign of a zero, as atan2 does. The first bin of a
/// real signal has +0. The middle one has -0, and keeps the -pi that ONNX Runtime mostly gives it.
void restore_spectrum_phases(Graph& graph);

}  // namespace wrenlite::formats
