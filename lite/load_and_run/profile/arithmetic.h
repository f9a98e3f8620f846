#pragma once

#include <optional>

#include "runtime/observer.h"

namespace wrenlite::tool {

/// The operations in the step's formula, whatever its kernel really does: a multiply-add is two,
/// and any function of an element is one. Empty for a loop, whose passes are not seen.
std::optional<double> count_operations(const StepInfo& step);

/// What the step has to read and write, if it touches each element once.
int64_t count_bytes(const StepInfo& step);

}  // namespace wrenlite::tool
