#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "formats/file.h"
#include "graph/graph.h"

namespace wrenlite::formats {

struct ImportOptions {
  /// The file that the bytes came from, if any. ONNX's external data is looked for beside it.
  std::optional<std::filesystem::path> path;
  /// Whether the tensors of a .mge file are compressed, which the file itself does not say.
  bool compressed_weights = false;
  /// If set, it keeps the bytes alive and unchanged, and the weights of a .wren file stay in them.
  std::shared_ptr<const void> owner;
  /// The mapping that the bytes may lie in. Its pages are dropped as their weights are copied.
  const MappedFile* mapping = nullptr;
};

/// Tells the format from the bytes and reads the graph, with its inputs in the order that the API
/// lists them. Without an owner, the graph keeps no pointer into `bytes`. They need not be aligned.
Graph import_model(Bytes bytes, const ImportOptions& options = {});

/// As import_model(), from a file that is mapped into memory.
Graph load_model(const std::filesystem::path& path, ImportOptions options = {});

}  // namespace wrenlite::formats
