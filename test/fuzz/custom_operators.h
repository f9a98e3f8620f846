#pragma once

namespace wrenlite::fuzz {

/// Registers fuzz.Copy, whose shapes are inferred, and fuzz.LateCopy, whose shapes are found as it
/// computes. Each output is a copy of the input at its position, and both read all that they get.
void register_custom_operators();

}  // namespace wrenlite::fuzz
