// Dumps of the values that a run computes, in the formats that MegEngine's tools read.
#pragma once

#include <string>

#include "dnn/core/tensor.h"
#include "runtime/observer.h"

namespace wrenlite {

Tensor dense_copy(const StepInfo::Operand& operand);

/// For each output of the step: where it came from, its first elements, and statistics.
std::string describe_values(const StepInfo& step);

/// Writes each output of the step to a file that is named after its id.
void dump_values(const StepInfo& step, const std::string& folder);

/// A header of ten u32 (name length, type, 7, seven extents), the name, and the elements.
void write_binary_dump(const std::string& path, std::string_view name, const TensorView& value);

}  // namespace wrenlite
