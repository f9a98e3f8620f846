#include "formats/onnx/node_reader.h"

#include <algorithm>

#include "formats/onnx/rules.h"
#include "formats/onnx/tensors.h"

namespace wrenlite::formats::onnx {
namespace {

/// Whether `number`, from AttributeProto.AttributeType, means `type`.
bool is_type(int64_t number, proto::Attribute::Type type) {
  return number == static_cast<int64_t>(type);
}

template <class T>
T single(const proto::Attribute* attribute, T proto::Attribute::*field,
         const std::optional<T>& fallback) {
  return attribute != nullptr ? attribute->*field : fallback.value_or(T());
}

}  // namespace

NodeReader::NodeReader(Scope& scope, const proto::Node& node)
    : scope_(scope), node_(node), is_input_read_(node.inputs.size()) {
  const Environment& environment = scope.environment();
  for (const proto::Opsets* opsets : {&environment.model.opsets, &environment.opsets}) {
    if (opsets->contains(node.domain)) opset_ = opsets->at(node.domain);
  }
  for (const proto::Attribute& attribute : node.attributes) {
    if (const auto* value = resolve(attribute, environment)) {
      attributes_.push_back({attribute.name, value});
    }
  }
}

std::vector<Operand> NodeReader::lower() {
  if (lower_as_custom()) return std::move(outputs_);
  const Rule* rule = find_rule(node_.domain, node_.op_type);
  require_supported(rule != nullptr, "the operator is not supported");
  // Older quantisers forgot to import com.microsoft. No rule of another domain asks for its
  // version.
  if (opset_ == 0 && !node_.domain.empty()) opset_ = 1;
  require(opset_ > 0, "the model imports no version of the domain '{}'", node_.domain);
  require_supported(opset_ >= rule->oldest_opset,
                    "it is supported from opset {}, but the model has opset {}", rule->oldest_opset,
                    opset_);
  require_supported(opset_ <= kNewestOpset,
                    "opset {} is newer than the newest that is supported, {}", opset_,
                    kNewestOpset);
  rule->lower(*this);
  for (Operand& output : outputs_) output.texts = std::max(output.texts, moved_texts_);
  for (const Given& attribute : attributes_) {
    require_supported(attribute.is_read, "attribute '{}' is not supported in opset {}",
                      attribute.name, opset_);
  }
  for (size_t i = 0; i < input_count(); ++i) {
    require_supported(is_input_read_[i] || !scope_.find(node_.inputs[i]).tensor,
                      "input {} ('{}') is not supported in opset {}", i, node_.inputs[i], opset_);
  }
  return std::move(outputs_);
}

Operand NodeReader::any_operand(size_t index) {
  if (index >= input_count()) return {};
  is_input_read_[index] = true;
  return scope_.find(node_.inputs[index]);
}

Operand NodeReader::operand(size_t index) {
  Operand given = any_operand(index);
  require_supported(!given.keys && (!given.holds_texts() || moves_texts(node_.op_type)),
                    "input {} holds {}, which is not supported", index,
                    given.keys ? "maps" : "strings");
  moved_texts_ = std::max(moved_texts_, given.texts);
  return given;
}

Operand NodeReader::labelled_input(size_t index) {
  const Operand given = any_operand(index);
  return given.holds_texts() ? given : input(index);
}

Var NodeReader::optional_input(size_t index) {
  const Operand given = operand(index);
  require(!given.shapes, "input {} must be a tensor, not a sequence", index);
  return given.tensor;
}

Var NodeReader::four_bit_input(size_t index) {
  if (index >= input_count() || node_.inputs[index].empty()) return {};
  const Var given = scope_.find_four_bit(node_.inputs[index]);
  if (given) is_input_read_[index] = true;
  return given;
}

Var NodeReader::input(size_t index) {
  const Var given = optional_input(index);
  require(static_cast<bool>(given), "input {} is missing", index);
  return given;
}

std::vector<Var> NodeReader::inputs(size_t first) {
  std::vector<Var> all;
  for (size_t i = first; i < input_count(); ++i) all.push_back(optional_input(i));
  return all;
}

bool NodeReader::wants_output(size_t index) const {
  return index < output_count() && !node_.outputs[index].empty();
}

bool NodeReader::has(std::string_view name) const {
  return std::any_of(attributes_.begin(), attributes_.end(),
                     [&](const Given& attribute) { return attribute.name == name; });
}

const proto::Attribute* NodeReader::read(std::string_view name, Type type, bool is_required) {
  for (Given& attribute : attributes_) {
    if (attribute.name != name) continue;
    require(type == Type::unset || is_type(attribute.value->type, type),
            "attribute '{}' has the wrong type", name);
    attribute.is_read = true;
    return attribute.value;
  }
  require(!is_required, "attribute '{}' is missing", name);
  return nullptr;
}

int64_t NodeReader::integer(std::string_view name, std::optional<int64_t> fallback) {
  return single(read(name, Type::integer, !fallback), &proto::Attribute::integer, fallback);
}

float NodeReader::real(std::string_view name, std::optional<float> fallback) {
  return single(read(name, Type::real, !fallback), &proto::Attribute::real, fallback);
}

std::string_view NodeReader::text(std::string_view name, std::optional<std::string_view> fallback) {
  return single(read(name, Type::text, !fallback), &proto::Attribute::text, fallback);
}

DType NodeReader::dtype(std::string_view name, std::optional<DType> fallback) {
  if (fallback && integer(name, 0) == 0) return *fallback;
  return element_type(integer(name));
}

const proto::Tensor& NodeReader::stored_tensor(std::string_view name) {
  const auto& stored = read(name, Type::tensor, true)->tensor;
  require(stored != nullptr, "attribute '{}' holds no tensor", name);
  return *stored;
}

Tensor NodeReader::tensor(std::string_view name) {
  return load_tensor(stored_tensor(name), scope_.environment().options);
}

Operand NodeReader::constant(std::string_view name) { return scope_.constant(stored_tensor(name)); }

const proto::Graph& NodeReader::graph(std::string_view name) {
  const auto& stored = read(name, Type::graph, true)->graph;
  require(stored != nullptr, "attribute '{}' holds no graph", name);
  return *stored;
}

std::vector<int64_t> NodeReader::integers(std::string_view name) {
  const proto::Attribute* attribute = read(name, Type::integers);
  return attribute != nullptr ? attribute->integers : std::vector<int64_t>();
}

std::vector<float> NodeReader::reals(std::string_view name) {
  const proto::Attribute* attribute = read(name, Type::reals);
  return attribute != nullptr ? attribute->reals : std::vector<float>();
}

proto::Names NodeReader::texts(std::string_view name) {
  const proto::Attribute* attribute = read(name, Type::texts);
  return attribute != nullptr ? attribute->texts : proto::Names();
}

size_t NodeReader::position(std::string_view name, std::initializer_list<const char*> names) {
  const std::string_view given = text(name);
  const auto* found = std::find(names.begin(), names.end(), given);
  require_supported(found != names.end(), "{} '{}' is not supported", name, given);
  return found - names.begin();
}

void NodeReader::disregard(std::string_view name) { read(name, Type::unset); }

void NodeReader::expect(std::string_view name, int64_t value) {
  const int64_t given = integer(name, value);
  require_supported(given == value, "{} = {} is not supported", name, given);
}

Var NodeReader::list_or_input(std::string_view name, size_t index, int64_t opset) {
  if (opset_ >= opset) return optional_input(index);
  const std::vector<int64_t> values = integers(name);
  return has(name) ? builder().constant(Tensor::of({std::ssize(values)}, values)) : Var();
}

void NodeReader::gives(const Operand& output) { outputs_.push_back(output); }

void NodeReader::gives(Var output) { gives(Operand(output)); }

void NodeReader::becomes(const Operator& op, size_t max_inputs) {
  std::vector<Var> given;
  for (size_t i = 0; i < std::min(max_inputs, input_count()); ++i) {
    given.push_back(optional_input(i));
  }
  becomes(op, given);
}

void NodeReader::becomes(const Operator& op, const std::vector<Var>& inputs) {
  size_t count = output_count();
  while (count > 1 && !wants_output(count - 1)) --count;
  for (const Var output : builder().add(op, inputs, count)) gives(output);
}

}  // namespace wrenlite::formats::onnx
