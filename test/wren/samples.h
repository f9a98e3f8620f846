#pragma once

#include "graph/graph.h"

namespace wrenlite::test {

/// A graph with a small use of every operator, each with outputs of its own. Its only input is a
/// float32 that all data is multiplied by, so that nothing is folded.
Graph every_operator();

}  // namespace wrenlite::test
