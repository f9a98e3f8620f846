#include <catch2/catch.hpp>
#include <random>

#include "build_scripts/cmake/precompiled/standard.h"
#include "dnn/core/tensor.h"
