#include "formats/onnx/import.h"

#include "formats/onnx/external_data.h"
#include "formats/onnx/scope.h"
#include "formats/onnx/skim.h"
#include "formats/onnx/survey.h"
#include "formats/onnx/tensors.h"

namespace wrenlite::formats::onnx {

bool recognizes(Bytes bytes) {
  // ONNX has no magic number, but writers put fields in order, and the first is ir_version.
  constexpr std::byte kIrVersionKey{0x08};
  return bytes.size() >= 2 && bytes[0] == kIrVersionKey;
}

Graph import_model(Bytes bytes, const ImportOptions& options) {
  if (options.file != nullptr) fetch_structure(*options.file, bytes);
  const proto::Model model = proto::parse_model(bytes);
  survey(model);

  Builder builder;
  ExternalData external_data;
  ImportOptions recording = options;
  recording.external_data = &external_data;
  const Environment environment{model, recording, model.opsets};
  Scope scope(environment, builder);
  for (const proto::ValueInfo& input : model.graph.inputs) {
    scope.define(input.name, builder.input(std::string(input.name), declaration("input", input)));
  }

  const std::vector<Operand> results = scope.lower(model.graph);
  require(!results.empty(), "the model has no outputs");
  for (size_t i = 0; i < results.size(); ++i) {
    const proto::ValueInfo& output = model.graph.outputs[i];
    const Declaration declared = declaration("output", output);
    require(results[i].tensor && !results[i].shapes, "output '{}' is not a tensor", output.name);
    builder.output(std::string(output.name), results[i].tensor, declared);
  }
  external_data.require_unchanged();
  Graph graph = builder.finish();
  for (const auto& [key, text] : model.metadata) graph.metadata.emplace_back(key, text);
  return graph;
}

}  // namespace wrenlite::formats::onnx
