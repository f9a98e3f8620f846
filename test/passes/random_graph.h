#pragma once

#include "graph/graph.h"
#include "test/support/random.h"

namespace wrenlite::test {

/// A network of the blocks that passes look for, and of their near misses, wired at random. It
/// takes one input {N, channels, H, W}, for any N, H and W. Some of its inner values are also
/// outputs.
Graph random_graph(Random& random, int64_t channels);

}  // namespace wrenlite::test
