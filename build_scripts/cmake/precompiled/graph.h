#include "build_scripts/cmake/precompiled/standard.h"
#include "graph/graph.h"
