#include "formats/wren/import.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "formats/wren/archive.h"
#include "formats/wren/header.h"
#include "formats/wren/retired.h"
#include "formats/wren/weights.h"
#include "graph/limits.h"
#include "wren_generated.h"

namespace wrenlite::formats::wren {
namespace {

Header read_header(Bytes bytes) {
  Header header;
  require(bytes.size() >= sizeof header, "the .wren file is cut short");
  std::memcpy(&header, bytes.data(), sizeof header);
  require_supported(
      header.version <= kVersion,
      "the .wren file has format version {}, and this build reads up to {}: it needs a newer "
      "version of Wrenlite",
      header.version, kVersion);
  require(header.file_bytes <= bytes.size(), "the .wren file is cut short: it has {} of {} bytes",
          bytes.size(), header.file_bytes);
  require_sound(header.version > 0 && header.structure_bytes < FLATBUFFERS_MAX_BUFFER_SIZE &&
                    header.weights_start() <= header.file_bytes,
                "its header makes no sense");
  return header;
}

/// Every value must be written once, before it is read.
void verify_order(const Graph& graph) {
  std::vector<bool> is_written;
  for (const Value& value : graph.values) is_written.push_back(static_cast<bool>(value.constant));
  const auto write = [&](ValueId id) {
    require_sound(id < is_written.size() && !is_written[id], "a value is written twice");
    is_written[id] = true;
  };
  const auto read = [&](ValueId id) {
    require_sound(id < is_written.size() && is_written[id], "a value is read before it is written");
  };
  for (const Port& port : graph.inputs) write(port.value);
  for (const Node& node : graph.nodes) {
    require_sound(!node.outputs.empty(), "a node has no outputs");
    for (const ValueId id : node.inputs) {
      if (id != kNoValue) read(id);
    }
    for (const ValueId id : node.outputs) write(id);
  }
  for (const Port& port : graph.outputs) read(port.value);
}

class Reader final : public Archive {
 public:
  Reader(const schema::Model& model, size_t structure_bytes)
      : model_(model), allowance_(structure_bytes) {}

  void read_tensors(Bytes file, const Header& header, const ImportOptions& options) {
    std::vector<StoredTensor> tensors(model_.tensors()->size());
    std::vector<StoredForm> forms;
    for (size_t i = 0; i < tensors.size(); ++i) {
      const schema::Tensor& stored = *model_.tensors()->Get(i);
      tensors[i] = {{dtype(stored.dtype()), Dims(copy(*stored.shape()))}, stored.offset()};
      if (stored.prepacked() == nullptr) continue;
      for (const schema::Prepacked* form : *stored.prepacked()) {
        spend(sizeof(flatbuffers::uoffset_t));
        forms.push_back({i, label(form->key()), form->offset(), form->bytes()});
      }
    }
    tensors_ = read_weights(file, header, tensors, forms, options);
  }

  Graph read_graphs() {
    require_sound(model_.graphs()->size() > 0, "it has no graph");
    for (const schema::Graph* stored : *model_.graphs()) {
      depth_ = 0;
      auto graph = std::make_shared<Graph>(read_graph(*stored));
      graphs_.push_back({std::move(graph), depth_});
    }
    return std::move(*graphs_.back().graph);
  }

 private:
  struct Nested {
    /// Null once a node holds it.
    std::shared_ptr<Graph> graph;
    int depth;
  };

  void word(int64_t& value) override {
    require_sound(!words_.empty(), "an attribute is missing");
    value = words_.front();
    words_ = words_.subspan(1);
  }

  /// The next word, which must be below `bound`.
  size_t index(size_t bound) {
    int64_t value = 0;
    word(value);
    require_sound(static_cast<uint64_t>(value) < bound, "an attribute is out of range");
    return value;
  }

  void length(size_t& count) override { count = index(words_.size()); }
  void tensor(Tensor& value) override { value = tensors_[index(tensors_.size())]; }

  void text(std::string& value) override {
    const std::string_view found = name(index(model_.names()->size()));
    if (found.size() > kLongestSharedName) spend(found.size());
    value = found;
  }

  void subgraph(Subgraph& value) override {
    Nested& nested = graphs_[index(graphs_.size())];
    require_sound(nested.graph != nullptr, "two nodes hold one subgraph");
    require(nested.depth < kMaxNesting, "subgraphs nest more than {} deep", kMaxNesting);
    depth_ = std::max(depth_, nested.depth + 1);
    value = std::move(nested.graph);
  }

  /// A FlatBuffer can point at one list many times. This keeps what is read in proportion to the
  /// file.
  void spend(size_t bytes) {
    require_sound(bytes <= allowance_, "its parts overlap");
    allowance_ -= bytes;
  }

  template <class T>
  std::vector<T> copy(const flatbuffers::Vector<T>& stored) {
    spend(stored.size() * sizeof(T));
    std::vector<T> items(stored.size());
    // The verifier does not check that a list of 64-bit items is aligned.
    if (!items.empty()) std::memcpy(items.data(), stored.Data(), items.size() * sizeof(T));
    return items;
  }

  std::string label(const flatbuffers::String* stored) {
    if (stored == nullptr) return {};
    spend(stored->size());
    return stored->str();
  }

  std::string_view name(uint32_t index) const {
    require_sound(index < model_.names()->size(), "a name is out of range");
    return model_.names()->Get(index)->string_view();
  }

  DType dtype(uint32_t index) const {
    return static_cast<DType>(enumerator_value(name(index), enumerator_names<DType>()));
  }

  std::shared_ptr<const Labels> read_labels(const schema::Labels& stored) {
    std::shared_ptr<const Labels>& known = labels_[&stored];
    if (known) return known;
    Labels labels{.are_of_columns = stored.are_of_columns(), .numbers = copy(*stored.numbers())};
    spend(stored.texts()->size() * sizeof(flatbuffers::uoffset_t));
    for (const flatbuffers::String* text : *stored.texts()) labels.texts.push_back(label(text));
    require_sound(labels.numbers.empty() || (labels.are_of_columns && labels.texts.empty()),
                  "a port's labels make no sense");
    return known = std::make_shared<const Labels>(std::move(labels));
  }

  std::vector<Port> read_ports(
      const flatbuffers::Vector<flatbuffers::Offset<schema::Port>>& stored) {
    std::vector<Port> ports;
    for (const schema::Port* port : stored) {
      Declaration declared;
      if (port->dtype() != -1) declared.dtype = dtype(port->dtype());
      if (port->shape() != nullptr) declared.shape = Dims(copy(*port->shape()));
      for (const int64_t extent : declared.shape.value_or(Shape())) {
        require_sound(extent >= -1, "a declared extent is negative");
      }
      if (const auto* axes = port->axis_names()) {
        require_sound(axes->size() <= kMaxRank, "a port has too many axis names");
        for (const flatbuffers::String* axis : *axes) declared.axis_names.push_back(label(axis));
      }
      ports.push_back({label(port->name()), port->value(), declared});
      if (port->labels() != nullptr) ports.back().labels = read_labels(*port->labels());
    }
    return ports;
  }

  Node read_node(const schema::Node& stored, Graph& graph) {
    const std::string node_name = label(stored.name());
    const std::string_view op_name = name(stored.op());
    const std::vector<int64_t> attributes = copy(*stored.attributes());
    words_ = attributes;
    CurrentOperator current =
        with_context([&] { return fmt::format("node '{}' ({})", node_name, op_name); },
                     [&] { return read_current_operator(*this, op_name); });
    require_sound(words_.empty(), "a node has words to spare");
    std::vector<ValueId> inputs = copy(*stored.inputs());
    for (const Tensor& added : current.added_inputs) inputs.push_back(graph.add_constant(added));
    return {std::move(current.op), std::move(inputs), copy(*stored.outputs()), node_name};
  }

  Graph read_graph(const schema::Graph& stored) {
    Graph graph{.inputs = read_ports(*stored.inputs()), .outputs = read_ports(*stored.outputs())};
    if (const auto* metadata = stored.metadata()) {
      for (const schema::Metadata* entry : *metadata)
        graph.metadata.emplace_back(label(entry->key()), label(entry->text()));
    }
    nodes_ += stored.nodes()->size();
    require(nodes_ <= kMaxValues, "the model has more than {} nodes", kMaxValues);
    graph.values.reserve(stored.values()->size());
    for (const schema::Value* value : *stored.values()) {
      const int32_t constant = value->tensor();
      require_sound(constant == -1 || constant < tensors_.size(), "a tensor is missing");
      const ValueId id =
          constant == -1 ? graph.add_value({}) : graph.add_constant(tensors_[constant]);
      graph.values[id].name = label(value->name());
    }
    for (const schema::Node* node : *stored.nodes()) graph.nodes.push_back(read_node(*node, graph));
    verify_order(graph);
    return graph;
  }

  const schema::Model& model_;
  size_t allowance_;
  /// One node of the model that was saved can be several here.
  int64_t nodes_ = 0;
  std::vector<Tensor> tensors_;
  std::map<const schema::Labels*, std::shared_ptr<const Labels>> labels_;
  std::vector<Nested> graphs_;
  /// How deep the subgraphs of the graph being read go.
  int depth_ = 0;
  /// What is left of the attributes of the node being read.
  std::span<const int64_t> words_;
};

}  // namespace

bool recognizes(Bytes bytes) {
  return bytes.size() >= kMagic.size() &&
         std::memcmp(bytes.data(), kMagic.data(), kMagic.size()) == 0;
}

Graph import_model(Bytes bytes, const ImportOptions& options) {
  const Header header = read_header(bytes);
  // A copy, because FlatBuffers must be aligned and must not change once verified.
  const Buffer padded(static_cast<int64_t>(header.weights_start() - header.size()));
  const Bytes copied(padded.data(), padded.size());
  options.copy(bytes.subspan(header.size(), copied.size()), padded.data());
  const size_t size = header.structure_bytes;
  require_sound(
      !header.has_checksums() || header.structure_checksum ==
                                     header.checksum_with(copied.first(size), copied.subspan(size)),
      "its structure does not match its checksum");
  flatbuffers::Verifier verifier(padded.as<uint8_t>(), size, /*max_depth=*/8,
                                 /*max_tables=*/size / sizeof(flatbuffers::uoffset_t));
  require_sound(schema::VerifyModelBuffer(verifier), "its structure is not valid");

  Reader reader(*schema::GetModel(padded.data()), size);
  reader.read_tensors(bytes.first(header.file_bytes), header, options);
  return reader.read_graphs();
}

}  // namespace wrenlite::formats::wren
