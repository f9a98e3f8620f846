#pragma once

#include "graph/graph.h"

namespace wrenlite::formats {

/// Restores the phase of a spectrum where it lies on the negative real axis.
///
/// ONNX has no atan2, and exporters spell its left half as `im > 0 ? atan + pi : atan - pi`. That
/// gives -pi at im = 0, where the exported network has +pi. The first and middle bins of a real
/// signal always have im = 0, so for the results of a DFT the test becomes `im >= 0`.
void restore_spectrum_phases(Graph& graph);

}  // namespace wrenlite::formats
