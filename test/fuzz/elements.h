#pragma once

#include "dnn/core/dtype.h"
#include "test/fuzz/dice.h"

namespace wrenlite::fuzz {

/// Sets one element to a number that may be anything.
void make_odd(DType dtype, void* elements, int64_t index, Dice& dice);

/// With zeros, with small numbers, or with those and a few odd ones.
void fill(DType dtype, void* elements, int64_t count, Dice& dice);

}  // namespace wrenlite::fuzz
