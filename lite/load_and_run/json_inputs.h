#pragma once

#include <map>
#include <string>

#include "dnn/core/tensor.h"

namespace wrenlite::tool {

/// Whether the text starts as one, perhaps after a byte-order mark.
bool is_json_object(std::string_view file);

/// Reads {"name": {"shape": [2], "type": "float32", "raw": [1, 2]}, ...}.
std::map<std::string, Tensor> read_json_inputs(std::string_view file);

}  // namespace wrenlite::tool
