#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include "formats/model_file.h"
#include "graph/graph.h"

namespace wrenlite::formats {

namespace onnx {
class ExternalData;
}

struct Description;

struct ImportOptions {
  /// The file that the bytes came from, if any. ONNX's external data is looked for beside it.
  std::optional<std::filesystem::path> path;
  /// Whether the tensors of a .mge file are compressed, which the file itself does not say.
  bool compressed_weights = false;
  /// If set, it keeps the bytes alive and unchanged. The weights of a .wren file then stay in them,
  /// and their checksum is not checked.
  std::shared_ptr<const void> owner;
  /// Says which of the prepacked forms in a .wren file are worth reading. Null stands for none.
  bool (*wants_packed)(std::string_view key) = nullptr;
  /// The file that the bytes may lie in. If so, they must be fetched before they are read.
  ModelFile* file = nullptr;
  /// Which of an ONNX model's inputs that have an initializer are to be inputs, not constants.
  /// They follow the others, in the file's order.
  std::vector<std::string> fed_inputs;
  /// If set, the ONNX importer fills it in.
  Description* description = nullptr;
  /// The ONNX importer's record of the other files that it has read.
  onnx::ExternalData* external_data = nullptr;

  /// As ModelFile's, with or without one.
  void fetch(Bytes part) const;
  void copy(Bytes part, void* to) const;
};

/// Tells the format from the bytes and reads the graph, with its inputs in the order that the API
/// lists them. Without an owner, the graph keeps no pointer into `bytes`. They need not be aligned.
Graph import_model(Bytes bytes, const ImportOptions& options = {});

/// Gives `import` the bytes of a file, of which the first few are fetched, and options that refer
/// to it. An Error if the file changes meanwhile.
Graph import_file(const std::string& path, FileAccess access, ImportOptions options,
                  FunctionRef<Graph(Bytes, const ImportOptions&)> import);

/// As import_model(), from a file.
Graph load_model(const std::filesystem::path& path, const ImportOptions& options = {},
                 FileAccess access = FileAccess::read);

}  // namespace wrenlite::formats
