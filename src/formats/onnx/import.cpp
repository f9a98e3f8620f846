#include "formats/onnx/import.h"

namespace wrenlite::formats::onnx {

bool recognizes(Bytes) { return false; }

Graph import_model(Bytes, const ImportOptions&) { fail("this format cannot be read yet"); }

}  // namespace wrenlite::formats::onnx
