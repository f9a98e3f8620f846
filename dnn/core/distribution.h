#pragma once

#include <cstdint>

namespace wrenlite::dnn {

enum class Distribution : uint8_t { uniform, normal, permutation, gamma, beta, poisson };

}  // namespace wrenlite::dnn
