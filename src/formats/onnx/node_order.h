#pragma once

#include <vector>

#include "formats/onnx/proto.h"

namespace wrenlite::formats::onnx {

/// The graph's nodes, each after those whose outputs it reads, unless they form a cycle. Files
/// ought to be in such an order, which is then kept, but float16 converters append their casts at
/// the end.
std::vector<const proto::Node*> in_running_order(const proto::Graph& graph);

}  // namespace wrenlite::formats::onnx
