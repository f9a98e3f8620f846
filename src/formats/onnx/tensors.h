#pragma once

#include "formats/onnx/proto.h"

namespace wrenlite::formats::onnx {

/// The element type with this number in TensorProto.DataType; an Error naming it if we have none.
DType element_type(int64_t data_type);

/// `role` is "input" or "output". Strings and a ZipMap's result are declared as their tensors.
Declaration declaration(std::string_view role, const proto::ValueInfo& info);

/// Reads the elements from the message, or from a file beside the model.
Tensor load_tensor(const proto::Tensor& stored, const ImportOptions& options);

}  // namespace wrenlite::formats::onnx
