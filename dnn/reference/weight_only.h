#pragma once

#include "dnn/core/weight_only.h"

namespace wrenlite::dnn {

/// Writes the `matrix.depth` elements of one column.
void decode_column(const CodedMatrix& matrix, const CodedData& data, int64_t column, float* to);

}  // namespace wrenlite::dnn
