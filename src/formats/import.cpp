#include "formats/import.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "dnn/core/platform.h"
#include "dnn/core/selection.h"
#include "formats/mge/import.h"
#include "formats/onnx/import.h"
#include "formats/spectrum_phase.h"
#include "formats/wren/import.h"
#include "graph/limits.h"

namespace wrenlite::formats {
namespace {

using namespace std::string_view_literals;

/// Enough to tell any format.
constexpr size_t kHeadBytes = size_t{16} << 10;

Bytes head_of(Bytes bytes) { return bytes.first(std::min(bytes.size(), kHeadBytes)); }

/// Files that users take for models, by how they start.
struct ForeignFormat {
  std::string_view magic;
  std::string_view explanation;
};

constexpr ForeignFormat kForeignFormats[] = {
    {"mgb000",
     "in Megvii's in-house format, which has no public reader: dump the model again with "
     "open-source MegEngine"},
    {"version https://git-lfs",
     "a Git LFS pointer, not the model that it points to: fetch that with 'git lfs pull'"},
    {"PK\x03\x04",
     "a zip archive, perhaps a PyTorch checkpoint: unpack it, or export the network to ONNX"},
    {"\x1f\x8b", "compressed with gzip: unpack it first"},
    {"\x89HDF", "an HDF5 file, perhaps a Keras model: export the network to ONNX"},
    {"\x93NUMPY", "a numpy array, not a model"},
    {"{", "JSON text, not a model"},
    {"<", "HTML or XML text, not a model: perhaps a download saved the page instead of the file"},
};

/// Why the file cannot be loaded, if it is of a kind that we know. An encrypted model can start
/// with anything, so short marks count only in files that start as text does.
std::string_view explain_foreign_file(std::string_view file) {
  // A FlatBuffer's identifier follows the offset of its root, which is small.
  if (file.size() >= 8 && file.substr(2, 6) == "\0\0ORTM"sv) {
    return "in ONNX Runtime's own .ort format, which is not supported: open the .onnx file that it "
           "was converted from";
  }
  const bool is_pickle = file.size() > 2 && file[0] == '\x80' && file[1] >= 2 && file[1] <= 5;
  if (is_pickle && file.find("megengine.traced_module") != std::string_view::npos) {
    return "a pickled MegEngine TracedModule: load it in Python, then write a model with "
           "megengine.jit.trace and dump()";
  }
  if (is_pickle) {
    return "a Python checkpoint (a pickle), which holds weights but no graph: load it into its "
           "network, then write a model with megengine.jit.trace and dump(), or export to ONNX";
  }
  const std::string_view start = file.substr(0, 32);
  const bool is_text = std::all_of(start.begin(), start.end(), [](char c) {
    return (c >= ' ' && c <= '~') || "\t\r\n"sv.find(c) != std::string_view::npos;
  });
  for (const ForeignFormat& format : kForeignFormats) {
    if (file.starts_with(format.magic) && (format.magic.size() > 1 || is_text)) {
      return format.explanation;
    }
  }
  return {};
}

Graph import_by_format(Bytes bytes, const ImportOptions& options) {
  require(!bytes.empty(), "the model is empty");
  const Bytes head = head_of(bytes);
  options.fetch(head);
  if (wren::recognizes(bytes)) {
    require_selected<"format", "wren">();
    return wren::import_model(bytes, options);
  }
  // A .mge file of version 2 starts with its length, which can look like the start of any other.
  if (mge::recognizes(bytes)) {
    require_selected<"format", "mge">();
    return mge::import_model(bytes, options);
  }
  const std::string_view explanation =
      explain_foreign_file({reinterpret_cast<const char*>(head.data()), head.size()});
  require(explanation.empty(), "this file is {}", explanation);
  if (onnx::recognizes(bytes)) {
    require_selected<"format", "onnx">();
    return onnx::import_model(bytes, options);
  }
  fail(
      "this is not an ONNX, .mge or .wren model; if it is encrypted, name its cipher in the "
      "configuration");
}

}  // namespace

void ImportOptions::fetch(Bytes part) const {
  if (file != nullptr) file->fetch(part);
}

void ImportOptions::copy(Bytes part, void* to) const {
  if (file != nullptr) return file->copy(part, static_cast<std::byte*>(to));
  if (!part.empty()) std::memcpy(to, part.data(), part.size());
}

Graph import_model(Bytes bytes, const ImportOptions& options) {
  const platform::FloatMode float_mode;
  Graph graph = import_by_format(bytes, options);
  require(std::ssize(graph.inputs) <= kMaxPorts && std::ssize(graph.outputs) <= kMaxPorts,
          "the model has {} inputs and {} outputs, and the limit is {} of each",
          graph.inputs.size(), graph.outputs.size(), kMaxPorts);
  if constexpr (is_selected("operator", "Dft")) restore_spectrum_phases(graph);
  return graph;
}

Graph import_file(const std::string& path, FileAccess access, ImportOptions options,
                  FunctionRef<Graph(Bytes, const ImportOptions&)> import) {
  ModelFile file(path, access);
  options.path = platform::to_path(path);
  options.owner = file.mapping();
  options.file = &file;
  Graph graph;
  try {
    file.fetch(head_of(file.bytes()));
    graph = import(file.bytes(), options);
  } catch (const Error& error) {
    // A file that is being written looks damaged, and that is the better explanation.
    file.input()->require_unchanged();
    fail_as(error.kind(), "cannot load '{}': {}", path, error.what());
  }
  file.input()->require_unchanged();
  return graph;
}

Graph load_model(const std::filesystem::path& path, const ImportOptions& options,
                 FileAccess access) {
  return import_file(
      platform::to_string(path), access, options,
      [](Bytes bytes, const ImportOptions& with_file) { return import_model(bytes, with_file); });
}

}  // namespace wrenlite::formats
