#include <filesystem>
#include <thread>

#include "build_scripts/cmake/precompiled/standard.h"
#include "dnn/core/tensor.h"
