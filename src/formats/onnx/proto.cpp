#include "formats/onnx/proto.h"

#include <algorithm>
#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <unordered_set>
#include <utility>

#include "formats/onnx/next_field.h"

namespace wrenlite::formats::onnx::proto {
namespace {

using protozero::pbf_wire_type;

/// A field of a message. Unlike protozero's getters, these check the wire type.
class Field {
 public:
  explicit Field(protozero::pbf_reader& reader) : reader_(reader), number_(reader.tag()) {}

  uint32_t number() const { return number_; }

  int64_t integer() { return take(pbf_wire_type::varint).get_int64(); }

  float real() { return take(pbf_wire_type::fixed32).get_float(); }

  std::string_view bytes() {
    const protozero::data_view view = take(pbf_wire_type::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  /// For a repeated field, packed or not.
  void for_each_integer(FunctionRef<void(int64_t)> visit) {
    if (reader_.has_wire_type(pbf_wire_type::varint)) return visit(integer());
    for (const int64_t x : take(pbf_wire_type::length_delimited).get_packed_int64()) visit(x);
  }

  void append_to(std::vector<int64_t>& values) {
    for_each_integer([&](int64_t value) { values.push_back(value); });
  }

  /// The bytes of a repeated float or double, packed or not.
  std::string_view fixed_width() {
    if (reader_.has_wire_type(pbf_wire_type::length_delimited)) return bytes();
    const char* begin = reader_.data().data();
    const bool is_wide = reader_.has_wire_type(pbf_wire_type::fixed64);
    take(is_wide ? pbf_wire_type::fixed64 : pbf_wire_type::fixed32).skip();
    return {begin, reader_.data().data()};
  }

  void append_to(std::vector<float>& values) {
    const std::string_view packed = fixed_width();
    for (size_t at = 0; at + sizeof(float) <= packed.size(); at += sizeof(float)) {
      std::memcpy(&values.emplace_back(), packed.data() + at, sizeof(float));
    }
  }

  void skip_if_unread() {
    if (!is_read_) reader_.skip();
  }

 private:
  protozero::pbf_reader& take(pbf_wire_type type) {
    if (!reader_.has_wire_type(type)) throw protozero::unknown_pbf_wire_type_exception();
    is_read_ = true;
    return reader_;
  }

  protozero::pbf_reader& reader_;
  uint32_t number_;
  bool is_read_ = false;
};

/// Up to `padding` zeros may follow the last field.
void for_each_field(std::string_view message, FunctionRef<void(Field&)> visit, size_t padding = 0) {
  const auto is_padding = [&](std::string_view rest) {
    return rest.size() <= padding && rest.find_first_not_of('\0') == std::string_view::npos;
  };
  try {
    protozero::pbf_reader reader(message.data(), message.size());
    while (!is_padding(message.substr(message.size() - reader.length())) && next_field(reader)) {
      Field field(reader);
      visit(field);
      field.skip_if_unread();
    }
  } catch (const protozero::end_of_buffer_exception&) {
    fail("the ONNX model is truncated or damaged");
  } catch (const protozero::exception&) {
    fail("the ONNX model is damaged");
  }
}

void for_each_field(const Pieces& message, FunctionRef<void(Field&)> visit) {
  for (const std::string_view piece : message) for_each_field(piece, visit);
}

/// The pieces of one embedded message.
Pieces embedded(const Pieces& message, uint32_t number) {
  Pieces pieces;
  for_each_field(message, [&](Field& field) {
    if (field.number() == number) pieces.push_back(field.bytes());
  });
  return pieces;
}

std::string_view parse_domain(Field& field) {
  const std::string_view domain = field.bytes();
  return domain == "ai.onnx" ? "" : domain;
}

void parse_opset(std::string_view message, Opsets& opsets) {
  std::string_view domain;
  int64_t version = 0;
  for_each_field(message, [&](Field& field) {
    if (field.number() == 1) domain = parse_domain(field);
    if (field.number() == 2) version = field.integer();
  });
  // Merged models can import a domain twice. Nodes then bind to the highest version.
  opsets[domain] = std::max(opsets[domain], version);
}

void parse_entry(std::string_view message, std::map<std::string_view, std::string_view>& entries) {
  std::string_view key;
  std::string_view value;
  for_each_field(message, [&](Field& field) {
    if (field.number() == 1) key = field.bytes();
    if (field.number() == 2) value = field.bytes();
  });
  entries[key] = value;
}

Tensor parse_tensor(const Pieces& message) {
  Tensor tensor{.message = message};
  for_each_field(message, [&](Field& field) {
    switch (field.number()) {
      case 1: field.append_to(tensor.dims); break;
      case 2: tensor.data_type = field.integer(); break;
      case 3: fail_unsupported("tensors that are stored in segments are not supported");
      case 8: tensor.name = field.bytes(); break;
      case 9: tensor.raw_data = field.bytes(); break;
      case 13: parse_entry(field.bytes(), tensor.external_data); break;
      case 14: tensor.is_external = field.integer() != 0; break;
    }
  });
  return tensor;
}

void parse_shape(const Pieces& message, ValueInfo& info) {
  std::vector<int64_t>& shape = info.shape.emplace();
  for (const std::string_view dimension : embedded(message, 1)) {
    shape.push_back(-1);
    info.axis_names.emplace_back();
    for_each_field(dimension, [&](Field& field) {
      // It has an extent or a name, whichever comes last.
      if (field.number() > 2) return;
      shape.back() = field.number() == 1 ? std::max<int64_t>(field.integer(), -1) : -1;
      info.axis_names.back() = field.number() == 2 ? field.bytes() : "";
    });
  }
}

/// The field of a TypeProto that is set. A later one replaces another.
struct TypeChoice {
  enum Number : uint32_t { kNone, kTensor, kSequence = 4, kMap, kSparseTensor = 8, kOptional };

  explicit TypeChoice(const Pieces& type) {
    constexpr uint32_t kDenotation = 6;
    for_each_field(type, [&](Field& field) {
      if (field.number() == kDenotation || field.number() > kOptional) return;
      if (std::exchange(number, field.number()) != field.number()) message.clear();
      message.push_back(field.bytes());
    });
  }

  uint32_t number = kNone;
  Pieces message;
};

ValueInfo parse_value_info(std::string_view message) {
  ValueInfo info;
  for_each_field(message, [&](Field& field) {
    if (field.number() == 1) info.name = field.bytes();
  });
  TypeChoice type(embedded({message}, 2));
  if (type.number == TypeChoice::kMap) info.container = "map";
  if (type.number == TypeChoice::kSparseTensor) info.container = "sparse tensor";
  if (type.number == TypeChoice::kOptional) info.container = "optional";
  if (type.number == TypeChoice::kSequence) {
    type = TypeChoice(embedded(type.message, 1));
    info.container = type.number == TypeChoice::kMap ? kSequenceOfMaps : "sequence";
  }
  if (type.number != TypeChoice::kTensor) return info;
  for_each_field(type.message, [&](Field& field) {
    if (field.number() == 1) info.element_type = field.integer();
  });
  const Pieces shape = embedded(type.message, 2);
  if (info.container.empty() && !shape.empty()) parse_shape(shape, info);
  return info;
}

/// Parses the messages that can hold one another, within the limits.
class Parser {
 public:
  Model model(std::string_view message) {
    Model model;
    Pieces graph_pieces;
    const auto read_field = [&](Field& field) {
      switch (field.number()) {
        case 1: model.ir_version = field.integer(); break;
        case 2: model.producer_name = field.bytes(); break;
        case 4: model.domain = field.bytes(); break;
        case 5: model.version = field.integer(); break;
        case 6: model.doc_string = field.bytes(); break;
        case 7: graph_pieces.push_back(field.bytes()); break;
        case 8: parse_opset(field.bytes(), model.opsets); break;
        case 14: parse_entry(field.bytes(), model.metadata); break;
        case 25: add_function(field.bytes(), model); break;
      }
    };
    // The RC4 ciphers fill a file up to a multiple of 8 bytes.
    for_each_field(message, read_field, /*padding=*/7);
    model.graph = graph(graph_pieces);
    require(!graph_pieces.empty() && !model.opsets.empty(),
            "the ONNX model is truncated or damaged: it has no {}",
            graph_pieces.empty() ? "graph" : "opset");
    return model;
  }

 private:
  Graph graph(const Pieces& message) {
    require(++depth_ <= kMaxNesting, "subgraphs are nested more than {} deep", kMaxNesting);
    Graph graph;
    for_each_field(message, [&](Field& field) {
      switch (field.number()) {
        case 1: graph.nodes.push_back(node(field.bytes())); break;
        case 2: graph.name = field.bytes(); break;
        case 5: graph.initializers.push_back(parse_tensor({field.bytes()})); break;
        case 10: graph.doc_string = field.bytes(); break;
        case 11: graph.inputs.push_back(parse_value_info(field.bytes())); break;
        case 12: graph.outputs.push_back(parse_value_info(field.bytes())); break;
        case 15: fail_unsupported("sparse initializers are not supported");
      }
    });
    --depth_;
    std::unordered_set<std::string_view> weights;
    for (const Tensor& tensor : graph.initializers) weights.insert(tensor.name);
    for (ValueInfo& input : std::exchange(graph.inputs, {}))
      (weights.contains(input.name) ? graph.optional_inputs : graph.inputs)
          .push_back(std::move(input));
    return graph;
  }

  Node node(std::string_view message) {
    require(++nodes_ <= kMaxNodes, "the model has more than {} nodes", kMaxNodes);
    Node node;
    for_each_field(message, [&](Field& field) {
      switch (field.number()) {
        case 1: node.inputs.push_back(field.bytes()); break;
        case 2: node.outputs.push_back(field.bytes()); break;
        case 3: node.name = field.bytes(); break;
        case 4: node.op_type = field.bytes(); break;
        case 5: node.attributes.push_back(attribute(field.bytes())); break;
        case 7: node.domain = parse_domain(field); break;
        case 8: node.overload = field.bytes(); break;
      }
    });
    return node;
  }

  Attribute attribute(std::string_view message) {
    Attribute attribute;
    Pieces tensor;
    Pieces subgraph;
    for_each_field(message, [&](Field& field) {
      switch (field.number()) {
        case 1: attribute.name = field.bytes(); break;
        case 2: attribute.real = field.real(); break;
        case 3: attribute.integer = field.integer(); break;
        case 4: attribute.text = field.bytes(); break;
        case 5: tensor.push_back(field.bytes()); break;
        case 6: subgraph.push_back(field.bytes()); break;
        case 7: field.append_to(attribute.reals); break;
        case 8: field.append_to(attribute.integers); break;
        case 9: attribute.texts.push_back(field.bytes()); break;
        case 20: attribute.type = field.integer(); break;
        case 21: attribute.reference = field.bytes(); break;
      }
    });
    if (!tensor.empty()) attribute.tensor = std::make_shared<Tensor>(parse_tensor(tensor));
    if (!subgraph.empty()) attribute.graph = std::make_shared<Graph>(graph(subgraph));
    require(!attribute.name.empty(), "the ONNX model is damaged: an attribute has no name");
    return attribute;
  }

  void add_function(std::string_view message, Model& model) {
    Function function{.bytes = std::ssize(message)};
    std::array<std::string_view, 3> key;
    for_each_field(message, [&](Field& field) {
      switch (field.number()) {
        case 1: key[1] = field.bytes(); break;
        case 4: function.inputs.push_back(field.bytes()); break;
        case 5: function.outputs.push_back(field.bytes()); break;
        case 6: function.attributes.push_back(field.bytes()); break;
        case 7: function.nodes.push_back(node(field.bytes())); break;
        case 9: parse_opset(field.bytes(), function.opsets); break;
        case 10: key[0] = parse_domain(field); break;
        case 11: function.defaults.push_back(attribute(field.bytes())); break;
        case 13: key[2] = field.bytes(); break;
      }
    });
    std::sort(function.attributes.begin(), function.attributes.end());
    model.functions[key] = std::move(function);
  }

  int depth_ = 0;
  int64_t nodes_ = 0;
};

}  // namespace

void Tensor::for_each_chunk(FunctionRef<void(std::string_view)> bytes,
                            FunctionRef<void(int64_t)> integer) const {
  if (!raw_data.empty()) return bytes(raw_data);
  for_each_field(message, [&](Field& field) {
    const uint32_t number = field.number();
    if (number == 4 || number == 10) bytes(field.fixed_width());
    if (number == 5 || number == 7 || number == 11) field.for_each_integer(integer);
  });
}

Names Tensor::texts() const { return embedded(message, 6); }

const Function* Model::function_for(const Node& node) const {
  const auto found = functions.find({node.domain, node.op_type, node.overload});
  return found == functions.end() ? nullptr : &found->second;
}

Tensor parse_tensor_file(Bytes bytes) {
  return parse_tensor(
      {std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size())});
}

bool starts_as_model(Bytes head, size_t size) try {
  // The fields of a ModelProto that are numbers, and those that are texts or messages.
  constexpr uint32_t kNumbers = 1 << 1 | 1 << 5;
  constexpr uint32_t kOthers =
      1 << 2 | 1 << 3 | 1 << 4 | 1 << 6 | 1 << 7 | 1 << 8 | 1 << 14 | 1 << 20 | 1 << 25 | 1 << 26;
  // Nearly all writers start with ir_version. What follows that may be damaged, or cut short.
  if (size >= 2 && head[0] == std::byte{0x08}) return true;
  const auto* next = reinterpret_cast<const char*>(head.data());
  const char* const end = next + head.size();
  const size_t unseen = size - head.size();
  bool has_known_field = false;
  while (end - next > ptrdiff_t{2} * protozero::max_varint_length) {
    const uint64_t key = protozero::decode_varint(&next, end);
    const uint64_t value = protozero::decode_varint(&next, end);
    const uint32_t field = key / 8 < 32 ? uint32_t{1} << key / 8 : 0;
    const bool is_number = key % 8 == 0;
    if ((!is_number && key % 8 != 2) || (field & (is_number ? kOthers : kNumbers)) != 0)
      return false;
    has_known_field |= (field & (kNumbers | kOthers)) != 0;
    if (is_number) continue;
    const auto rest = static_cast<size_t>(end - next);
    if (value >= rest) return has_known_field && value - rest <= unseen;
    next += value;
  }
  return has_known_field;
} catch (const protozero::exception&) {
  return false;
}

Model parse_model(Bytes bytes) {
  return Parser().model({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace wrenlite::formats::onnx::proto
