#pragma once

#include <set>
#include <string>

#include "formats/onnx/proto.h"

namespace wrenlite::formats::onnx {

/// Refuses a model that uses operators we lack, naming all of them, or that would be nested too
/// deeply or grow too large once its functions are inlined. Takes time linear in the file's size.
void survey(const proto::Model& model);

/// As survey(), but it returns the operators that we lack, each after its domain and a dot.
std::set<std::string> missing_operators(const proto::Model& model);

}  // namespace wrenlite::formats::onnx
