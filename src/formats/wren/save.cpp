#include "formats/wren/save.h"

#include <map>
#include <unordered_map>
#include <utility>

#include "dnn/core/arithmetic.h"
#include "dnn/core/selection.h"
#include "dnn/core/tensor_storage.h"
#include "formats/file.h"
#include "formats/wren/archive.h"
#include "formats/wren/header.h"
#include "wren_generated.h"

namespace wrenlite::formats::wren {
namespace {

template <class Table>
using Offsets = std::vector<flatbuffers::Offset<Table>>;

/// Lays a model out as the parts of its file, without copying the weights.
class Writer final : public Archive {
 public:
  Writer(const Graph& graph, const PrepackedFilter& keeps) {
    add_graph(graph);
    const Offsets<schema::Tensor> stored_tensors = add_tensors(keeps);
    const auto names = flat_.CreateVectorOfStrings(names_);
    const auto tensors = flat_.CreateVector(stored_tensors);
    flat_.Finish(schema::CreateModel(flat_, names, tensors, flat_.CreateVector(graphs_)));
    header_.structure_bytes = flat_.GetSize();

    append({reinterpret_cast<const std::byte*>(&header_), sizeof header_});
    append_padded(flat_.GetBufferPointer(), flat_.GetSize());
    const Bytes structure = parts_[1];
    const Bytes padding = parts_[2];
    for (const Tensor& tensor : tensors_) append_padded(tensor.data(), tensor.type().bytes());
    for (const SharedBytes& form : prepacked_) append_padded(form.data.get(), form.size);
    header_.structure_checksum = header_.checksum_with(structure, padding);
  }

  std::span<const Bytes> parts() const { return parts_; }

 private:
  void word(int64_t& value) override { words_.push_back(value); }
  void length(size_t& count) override { words_.push_back(static_cast<int64_t>(count)); }
  void text(std::string& value) override { words_.push_back(add_name(value)); }
  void tensor(Tensor& value) override { words_.push_back(add_tensor(value)); }

  void subgraph(Subgraph& value) override {
    require(value != nullptr, "a subgraph is missing");
    require(++depth_ <= kMaxNesting, "subgraphs nest more than {} deep", kMaxNesting);
    std::vector<int64_t> earlier_words = std::move(words_);
    add_graph(*value);
    words_ = std::move(earlier_words);
    words_.push_back(std::ssize(graphs_) - 1);
    --depth_;
  }

  void append(Bytes part) {
    parts_.push_back(part);
    if (header_.file_bytes >= header_.weights_start())
      header_.weights_checksum += checksum(part, header_.file_bytes);
    header_.file_bytes += part.size();
  }

  void append_padded(const void* data, size_t bytes) {
    static constexpr std::array<std::byte, kAlignment> kZeros{};
    append({static_cast<const std::byte*>(data), bytes});
    append(std::span(kZeros).first(round_up(header_.file_bytes, kAlignment) - header_.file_bytes));
  }

  int32_t add_name(std::string_view name) {
    const auto [entry, is_new] = name_indices_.try_emplace(std::string(name), names_.size());
    if (!is_new && name.size() <= kLongestSharedName) return entry->second;
    names_.emplace_back(name);
    return static_cast<int32_t>(names_.size() - 1);
  }

  int32_t add_dtype(DType dtype) {
    return add_name(enumerator_name(static_cast<size_t>(dtype), enumerator_names<DType>()));
  }

  flatbuffers::Offset<flatbuffers::Vector<int64_t>> add_dims(const Dims& dims) {
    return flat_.CreateVector(dims.begin(), dims.rank());
  }

  flatbuffers::Offset<flatbuffers::String> add_label(const std::string& text) {
    // FlatBuffers would abort past 2 GB.
    require(flat_.GetSize() + text.size() < size_t{1} << 30, "the graph is too large to store");
    if (text.empty()) return {};
    return flat_.CreateString(text);
  }

  /// Constants that share their elements are stored once.
  int32_t add_tensor(const Tensor& tensor) {
    require(static_cast<bool>(tensor), "a tensor is missing");
    const auto [entry, is_new] = tensor_indices_.try_emplace(
        fmt::format("{} {}", tensor.data(), tensor.type()), tensors_.size());
    if (is_new) {
      add_dtype(tensor.dtype());
      tensors_.push_back(tensor);
      weight_bytes_ += round_up(tensor.type().bytes(), kAlignment);
    }
    return entry->second;
  }

  Offsets<schema::Tensor> add_tensors(const PrepackedFilter& keeps) {
    Offsets<schema::Tensor> stored;
    for (uint64_t offset = 0; const Tensor& tensor : tensors_) {
      Offsets<schema::Prepacked> forms;
      tensor.storage()->for_each_packed([&](const std::string& key, const SharedBytes& form) {
        if (!keeps || !keeps(key)) return;
        forms.push_back(schema::CreatePrepacked(flat_, add_label(key), weight_bytes_, form.size));
        prepacked_.push_back(form);
        weight_bytes_ += round_up(form.size, kAlignment);
      });
      const auto shape = add_dims(tensor.shape());
      stored.push_back(schema::CreateTensor(flat_, add_dtype(tensor.dtype()), shape, offset,
                                            forms.empty() ? 0 : flat_.CreateVector(forms)));
      offset += round_up(tensor.type().bytes(), kAlignment);
    }
    return stored;
  }

  flatbuffers::Offset<schema::Labels> add_labels(const Labels& labels) {
    flatbuffers::Offset<schema::Labels>& stored = labels_[&labels];
    if (!stored.IsNull()) return stored;
    Offsets<flatbuffers::String> texts;
    for (const std::string& text : labels.texts)
      texts.push_back(text.empty() ? flat_.CreateString("") : add_label(text));
    require(flat_.GetSize() + labels.numbers.size() * uint64_t{8} < 1 << 30,
            "the graph is too large to store");
    const auto numbers = flat_.CreateVector(labels.numbers);
    return stored = schema::CreateLabels(flat_, labels.are_of_columns, flat_.CreateVector(texts),
                                         numbers);
  }

  auto add_ports(const std::vector<Port>& ports) {
    Offsets<schema::Port> stored;
    for (const Port& port : ports) {
      const Declaration& declared = port.declared;
      const auto label = add_label(port.name);
      const auto shape = declared.shape ? add_dims(*declared.shape) : 0;
      const int32_t dtype = declared.dtype ? add_dtype(*declared.dtype) : -1;
      Offsets<flatbuffers::String> axes;
      for (const std::string& axis : declared.axis_names)
        axes.push_back(axis.empty() ? flat_.CreateString("") : add_label(axis));
      const auto labels = port.labels ? add_labels(*port.labels) : 0;
      stored.push_back(schema::CreatePort(flat_, label, port.value, dtype, shape,
                                          axes.empty() ? 0 : flat_.CreateVector(axes), labels));
    }
    return flat_.CreateVector(stored);
  }

  flatbuffers::Offset<schema::Node> add_node(const Node& node) {
    words_.clear();
    with_context([&] { return describe(node); }, [&] { write_attributes(*this, node.op); });
    const auto label = add_label(node.name);
    const auto attributes = flat_.CreateVector(words_);
    const auto inputs = flat_.CreateVector(node.inputs);
    const auto outputs = flat_.CreateVector(node.outputs);
    return schema::CreateNode(flat_, label, add_name(node.op.name()), attributes, inputs, outputs);
  }

  void add_graph(Graph graph) {
    graph.remove_dead_code();
    Offsets<schema::Node> nodes;
    for (const Node& node : graph.nodes) nodes.push_back(add_node(node));
    Offsets<schema::Value> values;
    for (const Value& value : graph.values) {
      const int32_t tensor = value.constant ? add_tensor(value.constant) : -1;
      values.push_back(schema::CreateValue(flat_, add_label(value.name), tensor));
    }
    // One by one, because the order of arguments is the compiler's choice, and the bytes are not.
    const auto stored_values = flat_.CreateVector(values);
    const auto stored_nodes = flat_.CreateVector(nodes);
    const auto inputs = add_ports(graph.inputs);
    const auto outputs = add_ports(graph.outputs);
    Offsets<schema::Metadata> metadata;
    for (const auto& [key, text] : graph.metadata) {
      const auto stored_key = add_label(key);
      metadata.push_back(schema::CreateMetadata(flat_, stored_key, add_label(text)));
    }
    graphs_.push_back(schema::CreateGraph(flat_, stored_values, stored_nodes, inputs, outputs,
                                          metadata.empty() ? 0 : flat_.CreateVector(metadata)));
  }

  flatbuffers::FlatBufferBuilder flat_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, int32_t> name_indices_;
  std::vector<Tensor> tensors_;
  std::map<const Labels*, flatbuffers::Offset<schema::Labels>> labels_;
  std::unordered_map<std::string, int32_t> tensor_indices_;
  std::vector<SharedBytes> prepacked_;
  uint64_t weight_bytes_ = 0;
  Offsets<schema::Graph> graphs_;
  /// The attributes of the node being written.
  std::vector<int64_t> words_;
  int depth_ = 0;
  Header header_;
  std::vector<Bytes> parts_;
};

}  // namespace

void save(const Graph& graph, const std::string& path, const PrepackedFilter& keeps) {
  require_selected<"feature", "saving">();
  replace_file(path, Writer(graph, keeps).parts());
}

std::vector<std::byte> to_bytes(const Graph& graph) {
  const Writer writer(graph, {});
  std::vector<std::byte> bytes;
  for (const Bytes part : writer.parts()) bytes.insert(bytes.end(), part.begin(), part.end());
  return bytes;
}

}  // namespace wrenlite::formats::wren
