#pragma once

#include "graph/graph.h"
#include "test/support/random.h"

namespace wrenlite::test {

/// A network that makes fractions of small whole numbers, in ways that invite a shortcut, and then
/// compares, rounds or casts them. No order of summation changes its results, so they must match
/// bit for bit. It takes one input {N, channels, H, W} of `dtype`.
Graph boundary_graph(Random& random, DType dtype, int64_t channels);

/// Whole numbers in flat patches, which give ties and zeros, and now and then a NaN or an infinity.
Tensor boundary_image(Random& random, DType dtype, const Shape& shape);

}  // namespace wrenlite::test
