#include <filesystem>

#include "build_scripts/cmake/precompiled/standard.h"
#include "graph/builder.h"
