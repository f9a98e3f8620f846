#pragma once

#include <map>
#include <optional>

#include "formats/import.h"
#include "formats/onnx/proto.h"

namespace wrenlite::formats::onnx {

/// Reads tensors from the files beside a model, and notices if those change meanwhile.
class ExternalData {
 public:
  Tensor load(const proto::Tensor& stored, const TensorType& type, const ImportOptions& options);
  /// An Error unless the model and all the files that were read are, now, as they were read.
  void require_unchanged();

 private:
  InputFile& open(std::string_view location, const ImportOptions& options);

  /// Only the last one stays open, because a model can have a file for each tensor.
  std::optional<InputFile> file_;
  std::string location_;
  std::map<std::string, FileStamp> stamps_;
};

}  // namespace wrenlite::formats::onnx
