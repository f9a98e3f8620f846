#pragma once

#include <functional>

#include "test/support/graphs.h"

namespace wrenlite::test {

/// A float32 input whose elements are evenly spread over a range, in random order. So no two are
/// close enough to change places when one is nudged.
struct Operand {
  Shape shape;
  float low = -1;
  float high = 1.03F;
};

using Inputs = const std::vector<Var>&;

/// Checks the gradient of every input's every element against central differences.
void check_gradients(const std::vector<Operand>& operands,
                     const std::function<Var(Inputs)>& function);

}  // namespace wrenlite::test
