#include "lite/load_and_run/tensor_file.h"

#include "formats/onnx/tensors.h"
#include "lite/load_and_run/npy.h"
#include "lite/src/files.h"

namespace wrenlite::tool {

Tensor read_tensor_file(const std::filesystem::path& path) {
  const formats::MappedFile file(path.string());
  if (is_npy(as_text(file.bytes()))) return read_npy(as_text(file.bytes()));
  require(path.extension() == ".pb", "this is not an npy or .pb file");
  return formats::onnx::load_tensor(formats::onnx::proto::parse_tensor_file(file.bytes()),
                                    {.path = path});
}

}  // namespace wrenlite::tool
