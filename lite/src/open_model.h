#pragma once

#include <memory>

#include "dnn/core/function_ref.h"
#include "formats/import.h"
#include "lite/src/files.h"
#include "lite/src/settings.h"

namespace wrenlite {

/// A file or, if `path` is null, bytes in memory.
struct ModelSource {
  const char* path = nullptr;
  const void* bytes = nullptr;
  size_t size = 0;
  /// Whether to map the file or borrow the bytes, in place of copying the weights.
  bool in_place = false;
  /// Where the external data of a model in memory lies, if anywhere.
  const char* folder = nullptr;
  /// If set, it receives the file, which stays open.
  std::shared_ptr<formats::InputFile>* opened = nullptr;

  /// For ImportOptions::path.
  std::optional<std::filesystem::path> location() const;
};

// These unpack, decrypt and import a model. A packed model's info changes `settings`. An ONNX input
// that has an initializer is a constant, unless `settings.io` names it.

Graph open_model(Bytes bytes, formats::ImportOptions options, Settings& settings);
Graph open_model(const ModelSource& source, Settings& settings);

/// An Error if the settings cannot be honoured.
void check_settings(const Settings& settings);

/// The graph that `open` returns, optimised and sealed. `open` may change the settings.
std::shared_ptr<const Graph> load_graph(FunctionRef<Graph(Settings&)> open, Settings& settings);

}  // namespace wrenlite
