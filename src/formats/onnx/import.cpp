#include "formats/onnx/import.h"

#include <algorithm>
#include <unordered_set>

#include "formats/description.h"
#include "formats/onnx/external_data.h"
#include "formats/onnx/scope.h"
#include "formats/onnx/skim.h"
#include "formats/onnx/survey.h"
#include "formats/onnx/tensors.h"

namespace wrenlite::formats::onnx {
namespace {

/// Before version 4, a file had to list all its weights as inputs, and so meant nothing by it.
std::span<const proto::ValueInfo> optional_inputs_of(const proto::Model& model) {
  if (model.ir_version < 4) return {};
  return model.graph.optional_inputs;
}

// A sequence of tensors is two ports, which hold the two values of ops/control/sequence.h.

bool is_sequence(const proto::ValueInfo& port) {
  return port.container == "sequence" && port.element_type != 0 &&
         port.element_type != proto::kStringType;
}

std::string shapes_name(const proto::ValueInfo& port) {
  return fmt::format("{}:shapes", port.name);
}

Declaration shapes_declaration() { return {DType::i64, Shape{-1, kMaxRank}, {"", ""}}; }

Declaration elements_declaration(const proto::ValueInfo& port) {
  return declaration(
      "sequence",
      {.name = port.name, .element_type = port.element_type, .shape = {{-1}}, .axis_names = {""}});
}

Operand add_input(Builder& builder, const proto::ValueInfo& input) {
  const std::string name(input.name);
  if (!is_sequence(input))
    return {builder.input(name, declaration("input", input)), texts_in(input)};
  const Var elements = builder.input(name, elements_declaration(input));
  return {elements, builder.input(shapes_name(input), shapes_declaration())};
}

void add_output(Builder& builder, const proto::ValueInfo& output, const Operand& result) {
  const std::string name(output.name);
  if (is_sequence(output)) {
    require(result.tensor && result.shapes, "output '{}' is not a sequence", name);
    builder.output(name, result.tensor, elements_declaration(output));
    builder.output(shapes_name(output), result.shapes, shapes_declaration());
    return;
  }
  Declaration declared = declaration("output", output);
  require(result.tensor && !result.shapes, "output '{}' is not a tensor", name);
  require_supported(result.texts != Texts::any,
                    "output '{}' has strings from an input, which is not supported", name);
  const bool is_typed = declared.dtype.has_value();
  require(!is_typed || (result.holds_texts() == (output.element_type == proto::kStringType) &&
                        (result.keys != nullptr) == (output.container == proto::kSequenceOfMaps)),
          "output '{}' does not have the type that the model declares", name);
  if (result.keys) {
    const Labels& keys = **result.keys;
    const int64_t columns = std::ssize(keys.texts) + std::ssize(keys.numbers);
    declared = {DType::f32, Shape{-1, columns}, {"", ""}};
  }
  builder.output(name, result.tensor, declared);
}

void attach(const std::vector<const SharedLabels*>& labels, std::vector<Port>& ports) {
  for (size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] != nullptr) ports[i].labels = *labels[i];
  }
}

Description description_of(const proto::Model& model) {
  Description description;
  description.producer_name = model.producer_name;
  description.graph_name = model.graph.name;
  description.domain = model.domain;
  description.doc_string = model.doc_string;
  description.graph_doc_string = model.graph.doc_string;
  description.version = model.version.value_or(description.version);
  for (const proto::ValueInfo& input : optional_inputs_of(model)) {
    if (texts_in(input) != Texts::none) continue;
    try {
      description.optional_inputs.push_back(
          {.name = std::string(input.name), .declared = declaration("input", input)});
    } catch (const Error&) {
      // A weight of a type that no input may have, such as int4, stays a constant.
    }
  }
  return description;
}

}  // namespace

bool recognizes(Bytes bytes) {
  return proto::starts_as_model(bytes.first(std::min<size_t>(bytes.size(), 4096)), bytes.size());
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
  // Of each port, or null.
  std::vector<const SharedLabels*> input_labels;
  std::vector<const SharedLabels*> output_labels;
  const auto note_labels = [&](std::vector<const SharedLabels*>& labels, const Operand& operand) {
    labels.push_back(operand.holds_texts() ? environment.texts->labels() : operand.keys);
    if (operand.shapes) labels.push_back(nullptr);
  };
  const auto define_input = [&](const proto::ValueInfo& input) {
    const Operand operand = add_input(builder, input);
    scope.define(input.name, operand);
    note_labels(input_labels, operand);
  };
  for (const proto::ValueInfo& input : model.graph.inputs) define_input(input);
  const std::unordered_set<std::string_view> fed(options.fed_inputs.begin(),
                                                 options.fed_inputs.end());
  for (const proto::ValueInfo& input : optional_inputs_of(model)) {
    if (fed.contains(input.name)) define_input(input);
  }

  const std::vector<Operand> results = scope.lower(model.graph);
  require(!results.empty(), "the model has no outputs");
  for (size_t i = 0; i < results.size(); ++i) {
    add_output(builder, model.graph.outputs[i], results[i]);
    note_labels(output_labels, results[i]);
  }
  external_data.require_unchanged();
  Graph graph = builder.finish();
  attach(input_labels, graph.inputs);
  attach(output_labels, graph.outputs);
  for (const auto& [key, text] : model.metadata) graph.metadata.emplace_back(key, text);
  if (options.description != nullptr) *options.description = description_of(model);
  return graph;
}

}  // namespace wrenlite::formats::onnx
