// Prints what a build must keep to run some models, in the words of dnn/core/selection.h.
// Usage: model_needs MODEL...

#include <cstdio>
#include <set>

#include "dnn/core/quantized.h"
#include "formats/import.h"
#include "formats/mge/import.h"
#include "formats/mge/operator_table.h"
#include "formats/onnx/proto.h"
#include "formats/onnx/rules.h"
#include "formats/wren/archive.h"
#include "formats/wren/import.h"
#include "ops/layers/conv.h"
#include "passes/passes.h"

namespace wrenlite::formats {
namespace {

/// The algorithms beyond the plain ones that may suit a node. One too few costs only speed.
struct ConvNeeds {
  bool winograd = false;
  bool narrow = false;
};

ConvNeeds conv_needs(const Graph& graph, const Node& node) {
  constexpr int64_t kMostLanes = 16;
  // As many as the first layer on a colour picture has, whose transforms would cost what they save.
  constexpr int64_t kFewTerms = 27;
  if (node.op.name().find("Conv") == std::string_view::npos) return {};
  const auto* conv = node.op.as<ops::Conv>();
  const Tensor weights = graph.constant(node.input(ops::Conv::kWeights));
  if (conv == nullptr || !weights || weights.shape().rank() < 3) return {true, true};

  const Shape& shape = weights.shape();
  const Dims& strides = conv->window.strides;
  bool windows_overlap = false;
  for (int axis = 0; axis + 2 < shape.rank(); ++axis)
    windows_overlap |= shape[axis + 2] > (axis < strides.rank() ? strides[axis] : 1);
  const bool is_depthwise = shape[1] == 1 && conv->groups >= kMostLanes;
  return {.winograd = conv->groups == 1 && windows_overlap && weights.size() > kFewTerms * shape[0],
          .narrow = !is_depthwise && shape[0] / kMostLanes < conv->groups};
}

/// It walks the attributes of operators as a writer would, to find subgraphs and types.
class Needs final : public wren::Archive {
 public:
  const std::set<std::string>& words() const { return words_; }

  void add_model(const std::string& path) {
    Graph graph = load_model(path);
    add_graph(graph);
    passes::optimize_model(graph);
    add_graph(graph);

    const MappedFile file(path);
    if (wren::recognizes(file.bytes())) {
      add("format", "wren");
    } else if (mge::recognizes(file.bytes())) {
      add("format", "mge");
      for (const mge::Rule* rule : mge::find_rules(mge::read_graph(file.bytes())))
        add("mge", rule->name);
    } else {
      add("format", "onnx");
      const onnx::proto::Model model = onnx::proto::parse_model(file.bytes());
      add_nodes(model.graph.nodes);
      for (const auto& [name, function] : model.functions) add_nodes(function.nodes);
    }
  }

 private:
  void word(int64_t&) override {}
  void length(size_t&) override {}
  void tensor(Tensor& value) override { add_type(value.dtype()); }
  void subgraph(Subgraph& value) override { add_graph(*value); }

  /// The values of enums come as their names.
  void text(std::string& value) override {
    for (auto dtype = DType::f32; dtype <= DType::boolean; dtype = DType(int(dtype) + 1)) {
      if (value == wren::enumerator_name(size_t(dtype), wren::enumerator_names<DType>()))
        add_type(dtype);
    }
  }

  void add(std::string_view kind, std::string_view name) {
    words_.insert(fmt::format("{}:{}", kind, name));
  }

  void add_type(DType dtype) {
    add("type", describe(dtype));
    if (dnn::is_byte(dtype)) add("feature", "integers");
  }

  void add_graph(const Graph& graph) {
    for (const Port& port : graph.inputs) {
      if (port.declared.dtype) add_type(*port.declared.dtype);
      if (!port.declared.shape || port.declared.has_open_length())
        add("feature", "changing_shapes");
    }
    for (Value value : graph.values) {
      if (value.constant) tensor(value.constant);
    }
    for (const Node& node : graph.nodes) {
      add("operator", node.op.name());
      if (node.op.has_integer_kernel()) add("feature", "integers");
      const ConvNeeds algorithms = conv_needs(graph, node);
      if (algorithms.winograd) add("feature", "winograd");
      if (algorithms.narrow) add("feature", "narrow_convolutions");
      write_attributes(*this, node.op);
    }
  }

  void add_nodes(const std::vector<onnx::proto::Node>& nodes) {
    for (const onnx::proto::Node& node : nodes) {
      if (onnx::find_rule(node.domain, node.op_type) != nullptr) add("onnx", node.op_type);
      for (const onnx::proto::Attribute& attribute : node.attributes) {
        if (attribute.graph) add_nodes(attribute.graph->nodes);
      }
    }
  }

  std::set<std::string> words_;
};

}  // namespace
}  // namespace wrenlite::formats

int main(int argc, char** argv) try {
  wrenlite::require(argc > 1, "expected the paths of some models");
  wrenlite::formats::Needs needs;
  for (const char* path : std::span(argv + 1, argc - 1)) needs.add_model(path);
  for (const std::string& word : needs.words()) std::puts(word.c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
