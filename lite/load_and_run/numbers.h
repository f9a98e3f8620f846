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
Numbers numbers_of(const Tensor& tensor);
/// Floats are rounded. Any other value that the type cannot hold is an Error.
Tensor tensor_of(DType dtype, const Numbers& numbers);

}  // namespace wrenlite::tool
