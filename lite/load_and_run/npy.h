#pragma once

#include <string_view>

#include "dnn/core/tensor.h"

namespace wrenlite::tool {

bool is_npy(std::string_view file);
/// Takes either byte order, and C or Fortran order.
Tensor read_npy(std::string_view file);
/// A type that numpy lacks, such as bfloat16, is saved as float32.
void write_npy(const std::string& path, const Tensor& tensor);

}  // namespace wrenlite::tool
