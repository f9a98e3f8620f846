#pragma once

#include <map>
#include <string>

#include "dnn/core/tensor.h"

namespace wrenlite::tool {

/// Reads {"name": {"shape": [2], "type": "float32", "raw": [1, 2]}, ...}.
std::map<std::string, Tensor> read_json_inputs(std::string_view file);

}  // namespace wrenlite::tool
