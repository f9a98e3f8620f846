#pragma once

#include <string_view>

#include "dnn/core/tensor.h"

namespace wrenlite::tool {

bool is_npy(std::string_view file);
/// Takes either byte order, and C or Fortran order.
Tensor read_npy(std::string_view file);

}  // namespace wrenlite::tool
