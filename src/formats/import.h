#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>

#include "graph/graph.h"

namespace wrenlite::formats {

using Bytes = std::span<const std::byte>;

struct ImportOptions {
  /// The file that the bytes came from, if any. ONNX's external data is looked for beside it.
  std::optional<std::filesystem::path> path;
  /// Whether the tensors of a .mge file are compressed, which the file itself does not say.
  bool compressed_weights = false;
};

/// Tells the format from the bytes and reads the graph, with its inputs in the order that the API
/// lists them. The graph keeps no pointer into `bytes`, which need not be aligned.
Graph import_model(Bytes bytes, const ImportOptions& options = {});

}  // namespace wrenlite::formats
