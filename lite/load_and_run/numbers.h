// Tensors from numbers that are written out, or that have another type.
#pragma once

#include <string_view>
#include <vector>

#include "dnn/core/tensor.h"

namespace wrenlite::tool {

/// Wide enough for every value of every element type.
using Number = long double;

struct Numbers {
  Shape shape;
  std::vector<Number> values;
};

/// "1,2,3" has the shape [3], "[1,2,3]" has [1, 3], and "[1,2],[3,4]" has [2, 2].
Numbers parse_numbers(std::string_view text);
/// "1,3,224,224".
Shape parse_shape(std::string_view text);

/// Floats are rounded. Any other value that the type cannot hold is an Error.
Tensor tensor_of(DType dtype, const Numbers& numbers);
/// By the same rule. A tensor that has the type already is shared, not copied.
Tensor converted(const Tensor& tensor, DType dtype);

Number number_at(const TensorView& tensor, int64_t index);

}  // namespace wrenlite::tool
