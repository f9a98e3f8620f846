#pragma once

#include "formats/import.h"

namespace wrenlite::formats::onnx {

/// Whether the bytes begin as such a file does, going by the first 4 KB. They may still be damaged
/// or cut short.
bool recognizes(Bytes bytes);
Graph import_model(Bytes bytes, const ImportOptions& options);

}  // namespace wrenlite::formats::onnx
