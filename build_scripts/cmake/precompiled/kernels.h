#include <chrono>
#include <thread>

#include "build_scripts/cmake/precompiled/standard.h"
#include "dnn/core/kernel.h"
#include "dnn/core/layout.h"
