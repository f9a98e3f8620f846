#pragma once

#include "formats/onnx/proto.h"

namespace wrenlite::formats::onnx {

/// Refuses a model that uses operators we lack, naming all of them, or that would be nested too
/// deeply or grow too large once its functions are inlined. Takes time linear in the file's size.
void survey(const proto::Model& model);

}  // namespace wrenlite::formats::onnx
