#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/import.h"
#include "graph/limits.h"

/// The parts of onnx.proto that inference needs. Strings point into the file's bytes.
namespace wrenlite::formats::onnx::proto {

/// Limits that keep a hostile file from exhausting the stack or the memory.
inline constexpr int kMaxNesting = 64;
/// What inlining its functions may add to the size of a model.
inline constexpr int64_t kMaxGrowthMiB = 256;

/// In TensorProto.DataType.
inline constexpr int64_t kStringType = 8;
inline constexpr std::string_view kSequenceOfMaps = "sequence of maps";

using Names = std::vector<std::string_view>;
/// An embedded message. It may be stored several times, which means the same as its pieces joined.
using Pieces = std::vector<std::string_view>;
/// Versions by domain. The default domain is "".
using Opsets = std::map<std::string_view, int64_t>;

struct Tensor {
  std::string_view name;
  int64_t data_type = 0;
  std::vector<int64_t> dims;
  bool is_external = false;
  std::map<std::string_view, std::string_view> external_data;
  /// The elements are here or, if this is empty, in lists among the fields of the whole message.
  std::string_view raw_data;
  Pieces message;

  /// Visits the stored elements: as little-endian bytes, or one by one if they are varints.
  void for_each_chunk(FunctionRef<void(std::string_view)> bytes,
                      FunctionRef<void(int64_t)> integer) const;
  /// The elements of a tensor of strings.
  Names texts() const;
};

struct Graph;

struct Attribute {
  enum class Type : uint8_t { unset, real, integer, text, tensor, graph, reals, integers, texts };

  std::string_view name;
  /// In a function's body, the attribute of the function that this one stands for.
  std::string_view reference;
  int64_t type = 0;
  float real = 0;
  int64_t integer = 0;
  std::string_view text;
  std::vector<float> reals;
  std::vector<int64_t> integers;
  Names texts;
  std::shared_ptr<const Tensor> tensor;
  std::shared_ptr<const Graph> graph;
};

struct Node {
  std::string_view name;
  std::string_view op_type;
  std::string_view domain;
  std::string_view overload;
  Names inputs;
  Names outputs;
  std::vector<Attribute> attributes;
};

struct ValueInfo {
  std::string_view name;
  /// "sequence", "map" and so on. Empty for a tensor, or if the file does not say.
  std::string_view container;
  /// Also of a sequence's tensors.
  int64_t element_type = 0;
  /// An open extent is -1.
  std::optional<std::vector<int64_t>> shape;
  /// One for each axis, and empty where the file gives none.
  Names axis_names;
};

struct Graph {
  std::string_view name;
  std::string_view doc_string;
  std::vector<Node> nodes;
  std::vector<Tensor> initializers;
  std::vector<ValueInfo> inputs;
  /// The inputs that have an initializer, which `inputs` leaves out.
  std::vector<ValueInfo> optional_inputs;
  std::vector<ValueInfo> outputs;
};

struct Function {
  Names inputs;
  Names outputs;
  /// Sorted.
  Names attributes;
  std::vector<Attribute> defaults;
  std::vector<Node> nodes;
  Opsets opsets;
  int64_t bytes = 0;
};

struct Model {
  int64_t ir_version = 0;
  std::string_view producer_name;
  std::string_view domain;
  std::optional<int64_t> version;
  std::string_view doc_string;
  Graph graph;
  Opsets opsets;
  /// By domain, name and overload.
  std::map<std::array<std::string_view, 3>, Function> functions;
  std::map<std::string_view, std::string_view> metadata;

  /// Null if the model defines no such function.
  const Function* function_for(const Node& node) const;
};

/// Whether a file of `size` bytes, of which `head` are the first, begins as a ModelProto does. ONNX
/// has no magic number, and fields may come in any order.
bool starts_as_model(Bytes head, size_t size);
Model parse_model(Bytes bytes);
/// A TensorProto on its own, as in the folders of ONNX's tests.
Tensor parse_tensor_file(Bytes bytes);

}  // namespace wrenlite::formats::onnx::proto
