#pragma once

#include <cstdint>

namespace wrenlite::dnn {

/// Where a value halfway between two integers goes.
enum class Ties : uint8_t { to_even, away_from_zero };

}  // namespace wrenlite::dnn
