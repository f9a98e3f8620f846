#pragma once

#include "formats/model_file.h"

namespace wrenlite::formats::onnx {

/// Fetches all of a model but the elements of its large tensors. The parser only skips those, and
/// load_tensor() has them copied.
void fetch_structure(ModelFile& file, Bytes model);

}  // namespace wrenlite::formats::onnx
