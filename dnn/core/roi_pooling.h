#pragma once

#include <cstdint>

namespace wrenlite::dnn {

/// How RoiAlign combines the samples of a bin.
enum class RoiPooling : uint8_t {
  average,
  max,
  max_of_terms,  ///< ONNX's: the largest of any sample's four weighted pixels
};

}  // namespace wrenlite::dnn
