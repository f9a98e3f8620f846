#pragma once

#include <filesystem>

#include "dnn/core/tensor.h"

namespace wrenlite::tool {

/// Reads an npy file or, if the path ends with ".pb", one of ONNX's TensorProto messages.
Tensor read_tensor_file(const std::filesystem::path& path);

}  // namespace wrenlite::tool
