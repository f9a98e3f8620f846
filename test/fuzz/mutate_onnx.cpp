#include <algorithm>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "dnn/core/error.h"
#include "test/fuzz/mutators.h"
#include "test/fuzz/tree.h"

namespace wrenlite::fuzz {
namespace {

using Kind = Tree::Kind;
using protozero::pbf_wire_type;

enum Message {
  kModel,
  kGraph,
  kNode,
  kAttribute,
  kTensor,
  kFunction,
  kInfo,
  kType,
  kTensorType,
  kSequenceType,
  kShape,
  kDimension,
  kOpset,
  kEntry
};

/// The fields of onnx.proto that are messages.
const std::map<std::pair<int, int>, Message> kMessages = {
    {{kModel, 7}, kGraph},      {{kModel, 8}, kOpset},       {{kModel, 14}, kEntry},
    {{kModel, 25}, kFunction},  {{kGraph, 1}, kNode},        {{kGraph, 5}, kTensor},
    {{kGraph, 11}, kInfo},      {{kGraph, 12}, kInfo},       {{kNode, 5}, kAttribute},
    {{kAttribute, 5}, kTensor}, {{kAttribute, 6}, kGraph},   {{kTensor, 13}, kEntry},
    {{kFunction, 7}, kNode},    {{kFunction, 9}, kOpset},    {{kFunction, 11}, kAttribute},
    {{kInfo, 2}, kType},        {{kType, 1}, kTensorType},   {{kTensorType, 2}, kShape},
    {{kShape, 1}, kDimension},  {{kType, 4}, kSequenceType}, {{kSequenceType, 1}, kType}};

enum TensorField { kDims = 1, kDataType = 2, kFloats = 4, kInt32s = 5, kInt64s = 7, kRawData = 9 };

void parse(protozero::pbf_reader reader, Tree& message, int depth) {
  require(depth < 100, "it is too deep");
  while (reader.next()) {
    Tree field{.kind = Kind::integer,
               .parent_type = message.type,
               .field = static_cast<int>(reader.tag())};
    const auto inner = kMessages.find({message.type, field.field});
    const bool is_tensor = message.type == kTensor;
    if (reader.has_wire_type(pbf_wire_type::varint)) {
      field.number = reader.get_int64();
    } else if (reader.has_wire_type(pbf_wire_type::fixed32)) {
      field.kind = Kind::real;
      field.number = reader.get_fixed32();
    } else if (!reader.has_wire_type(pbf_wire_type::length_delimited)) {
      reader.skip();
      continue;
    } else if (inner != kMessages.end()) {
      field.kind = Kind::table;
      field.type = inner->second;
      parse(reader.get_message(), field, depth + 1);
    } else if (is_tensor &&
               (field.field == kDims || field.field == kInt32s || field.field == kInt64s)) {
      for (const int64_t number : reader.get_packed_int64()) {
        message.children.emplace_back(field).number = number;
      }
      continue;
    } else {
      field.kind = is_tensor && (field.field == kRawData || field.field == kFloats) ? Kind::data
                                                                                    : Kind::text;
      field.bytes = reader.get_bytes();
    }
    message.children.push_back(std::move(field));
  }
}

Tree parse(std::string_view model) {
  Tree tree{.parent_type = -1, .type = kModel};
  parse({model.data(), model.size()}, tree, 0);
  return tree;
}

/// Gives each tensor as many elements as its shape has now.
void fit_elements(Tree& message) {
  for (Tree& child : message.children) fit_elements(child);
  if (message.kind != Kind::table || message.type != kTensor) return;
  // By TensorProto.DataType.
  constexpr std::array<double, 23> kBytes = {0, 4, 1, 1,  2, 2, 4, 8, 0, 1,   2,  8,
                                             4, 8, 8, 16, 2, 1, 1, 1, 1, 0.5, 0.5};
  double bytes = 1;
  for (const Tree& field : message.children) {
    if (field.field == kDims) bytes *= static_cast<double>(field.number);
    if (field.field == kDataType)
      bytes *= kBytes[static_cast<uint64_t>(field.number) % kBytes.size()];
  }
  for (Tree& field : message.children) {
    if (field.kind != Kind::data || !(bytes >= 0 && bytes <= 8192)) continue;
    if (field.bytes.empty()) field.bytes = '\0';
    while (static_cast<double>(field.bytes.size()) < bytes) field.bytes += field.bytes;
    field.bytes.resize(static_cast<size_t>(std::ceil(bytes)));
  }
}

/// Cuts some message in two. That changes nothing, unless it is an item of a list.
void cut_a_message(Tree& message, Dice& dice) {
  if (message.children.empty()) return;
  const auto first = message.children.begin() + dice.below(std::ssize(message.children));
  if (first->kind != Kind::table || !dice.one_in(3)) return cut_a_message(*first, dice);
  const int64_t kept = dice.below(std::ssize(first->children) + 1);
  Tree second = *first;
  second.children.erase(second.children.begin(), second.children.begin() + kept);
  first->children.resize(kept);
  message.children.push_back(std::move(second));
}

std::string serialize(const Tree& message) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const Tree& field : message.children) {
    switch (field.kind) {
      case Kind::integer: writer.add_int64(field.field, field.number); break;
      case Kind::real: writer.add_fixed32(field.field, field.number); break;
      case Kind::table: writer.add_bytes(field.field, serialize(field)); break;
      default: writer.add_bytes(field.field, field.bytes);
    }
  }
  return bytes;
}

}  // namespace

std::string mutate_onnx(std::string_view model, std::string_view donor, Dice& dice) {
  Tree tree = parse(model);
  mutate(tree, parse(donor), dice);
  if (!dice.one_in(16)) fit_elements(tree);
  if (dice.one_in(8)) cut_a_message(tree, dice);
  if (dice.one_in(32)) std::ranges::reverse(tree.children);
  return serialize(tree);
}

}  // namespace wrenlite::fuzz
