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

Tensor parse_tensor(std::string_view message) {
  Tensor tensor{.message = message};
  for_each_field(message, [&](Field& field) {
    switch (field.number()) {
      case 1: field.append_to(tensor.dims); break;
      case 2: tensor.data_type = field.integer(); break;
      case 3: fail_unsupported("tensors that are stored in segments are not supported");
      case 8: tensor.name = field.bytes(); break;
      case 13: parse_entry(field.bytes(), tensor.external_data); break;
      case 14: tensor.is_external = field.integer() != 0; break;
    }
  });
  return tensor;
}

void parse_shape(std::string_view message, ValueInfo& info) {
  std::vector<int64_t>& shape = info.shape.emplace();
  info.axis_names.clear();
  for_each_field(message, [&](Field& dimension) {
    if (dimension.number() != 1) return;
    shape.push_back(-1);
    info.axis_names.emplace_back();
    for_each_field(dimension.bytes(), [&](Field& field) {
      if (field.number() == 1) shape.back() = std::max<int64_t>(field.integer(), -1);
      if (field.number() == 2) info.axis_names.back() = field.bytes();
    });
  });
}

/// 0 unless the sequence holds tensors.
int64_t sequence_element_type(std::string_view sequence) {
  int64_t element_type = 0;
  for_each_field(sequence, [&](Field& item) {
    if (item.number() != 1) return;
    for_each_field(item.bytes(), [&](Field& kind) {
      if (kind.number() != 1) return;
      for_each_field(kind.bytes(), [&](Field& field) {
        if (field.number() == 1) element_type = field.integer();
      });
    });
  });
  return element_type;
}

void parse_type(std::string_view message, ValueInfo& info) {
  for_each_field(message, [&](Field& kind) {
    switch (kind.number()) {
      case 1:
        for_each_field(kind.bytes(), [&](Field& field) {
          if (field.number() == 1) info.element_type = field.integer();
          if (field.number() == 2) parse_shape(field.bytes(), info);
        });
        break;
      case 4:
        info.container = "sequence";
        info.element_type = sequence_element_type(kind.bytes());
        break;
      case 5: info.container = "map"; break;
      case 8: info.container = "sparse tensor"; break;
      case 9: info.container = "optional"; break;
    }
  });
}

ValueInfo parse_value_info(std::string_view message) {
  ValueInfo info;
  for_each_field(message, [&](Field& field) {
    if (field.number() == 1) info.name = field.bytes();
    if (field.number() == 2) parse_type(field.bytes(), info);
  });
  return info;
}

/// Parses the messages that can hold one another, within the limits.
class Parser {
 public:
  Model model(std::string_view message) {
    Model model;
    bool has_graph = false;
    const auto read_field = [&](Field& field) {
      has_graph = has_graph || field.number() == 7;
      switch (field.number()) {
        case 1: model.ir_version = field.integer(); break;
        case 2: model.producer_name = field.bytes(); break;
        case 4: model.domain = field.bytes(); break;
        case 5: model.version = field.integer(); break;
        case 6: model.doc_string = field.bytes(); break;
        case 7: model.graph = graph(field.bytes()); break;
        case 8: parse_opset(field.bytes(), model.opsets); break;
        case 14: parse_entry(field.bytes(), model.metadata); break;
        case 25: add_function(field.bytes(), model); break;
      }
    };
    // The RC4 ciphers fill a file up to a multiple of 8 bytes.
    for_each_field(message, read_field, /*padding=*/7);
    require(has_graph && !model.opsets.empty(),
            "the ONNX model is truncated or damaged: it has no {}", has_graph ? "opset" : "graph");
    return model;
  }

 private:
  Graph graph(std::string_view message) {
    require(++depth_ <= kMaxNesting, "subgraphs are nested more than {} deep", kMaxNesting);
    Graph graph;
    for_each_field(message, [&](Field& field) {
      switch (field.number()) {
        case 1: graph.nodes.push_back(node(field.bytes())); break;
        case 2: graph.name = field.bytes(); break;
        case 5: graph.initializers.push_back(parse_tensor(field.bytes())); break;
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
    for_each_field(message, [&](Field& field) {
      switch (field.number()) {
        case 1: attribute.name = field.bytes(); break;
        case 2:
        case 7: field.append_to(attribute.reals); break;
        case 3:
        case 8: field.append_to(attribute.integers); break;
        case 4:
        case 9: attribute.texts.push_back(field.bytes()); break;
        case 5: attribute.tensor = std::make_shared<Tensor>(parse_tensor(field.bytes())); break;
        case 6: attribute.graph = std::make_shared<Graph>(graph(field.bytes())); break;
        case 20: attribute.type = field.integer(); break;
        case 21: attribute.reference = field.bytes(); break;
      }
    });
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
  for_each_field(message, [&](Field& field) {
    const uint32_t number = field.number();
    if (number == 4 || number == 9 || number == 10) bytes(field.fixed_width());
    if (number == 5 || number == 7 || number == 11) field.for_each_integer(integer);
  });
}

const Function* Model::function_for(const Node& node) const {
  const auto found = functions.find({node.domain, node.op_type, node.overload});
  return found == functions.end() ? nullptr : &found->second;
}

Tensor parse_tensor_file(Bytes bytes) {
  return parse_tensor({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

Model parse_model(Bytes bytes) {
  return Parser().model({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace wrenlite::formats::onnx::proto
