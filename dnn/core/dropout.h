#pragma once

#include <memory>

#include "dnn/core/shape.h"

namespace wrenlite {
class Xoroshiro;
}

namespace wrenlite::dnn {

/// y = random.uniform() >= probability ? x / (1 - probability) : 0, for floats in row-major order.
/// Frame: x -> y, a uint8 mask of the kept elements or null.
struct DropoutProblem {
  TensorType x;
  float probability = 0;
  /// Each call advances it by one draw per element, on every device.
  std::shared_ptr<Xoroshiro> random;
};

}  // namespace wrenlite::dnn
