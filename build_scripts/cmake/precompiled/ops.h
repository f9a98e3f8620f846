#include "build_scripts/cmake/precompiled/standard.h"
#include "ops/operator_kit.h"
