#include "formats/import.h"

#include "formats/mge/import.h"
#include "formats/onnx/import.h"

namespace wrenlite::formats {

Graph import_model(Bytes bytes, const ImportOptions& options) {
  require(!bytes.empty(), "the model is empty");
  // A .mge file of version 2 starts with its length, which can look like the start of ONNX.
  if (mge::recognizes(bytes)) return mge::import_model(bytes, options);
  if (onnx::recognizes(bytes)) return onnx::import_model(bytes, options);
  fail("this is not an ONNX or .mge model");
}

}  // namespace wrenlite::formats
