#include "formats/mge/stored_graph.h"

#include <unordered_map>

#include "formats/flat_skim.h"
#include "formats/mge/bytes.h"
#include "graph/limits.h"
#include "mge_graph_generated.h"

namespace wrenlite::formats::mge {
namespace {

bool is_v1(Bytes bytes) {
  return as_text(bytes).starts_with("MGBS") || as_text(bytes).starts_with("MGBC");
}

struct Sections {
  Bytes values;
  /// With its size in front, which its alignment is counted from.
  Bytes flatbuffer;
};

Sections find_sections(Bytes rest, ModelFile* file = nullptr) {
  require(starts_with_graph(rest), "expected a MegEngine graph, but found other data");
  Sections sections;
  if (is_v1(rest)) {
    const bool has_feature_bits = as_text(rest).starts_with("MGBC");
    take(rest, has_feature_bits ? 16 : 8);
    const auto size = take_scalar<uint64_t>(rest);
    sections.values = take(rest, size);
  }
  if (file != nullptr) file->fetch(rest.first(std::min(rest.size(), sizeof(uint32_t))));
  Bytes prefix = rest;
  sections.flatbuffer = take(rest, sizeof(uint32_t) + uint64_t{take_scalar<uint32_t>(prefix)});
  return sections;
}

bool is_aligned(Bytes flatbuffer) {
  return reinterpret_cast<uintptr_t>(flatbuffer.data()) % alignof(uint64_t) == 0;
}

template <class T>
size_t size_of(const flatbuffers::Vector<T>* vector) {
  return vector != nullptr ? vector->size() : 0;
}

Bytes bytes_of(const flatbuffers::Vector<uint8_t>* vector) {
  return vector != nullptr ? std::as_bytes(std::span(vector->data(), vector->size())) : Bytes();
}

/// A damaged offset can lead into values that are not fetched. The verifier takes their zeros for a
/// table with every field at its default, but a real vtable is never empty.
void require_real(const void* table) {
  if (table == nullptr) return;
  const uint8_t* vtable = static_cast<const flatbuffers::Table*>(table)->GetVTable();
  require(flatbuffers::ReadScalar<flatbuffers::voffset_t>(vtable) != 0,
          "the .mge file is damaged: its graph fails verification");
}

const fb::ElementType* real_type(const fb::ElementType* type) {
  require_real(type);
  return type;
}

class Reader {
 public:
  explicit Reader(const Sections& sections)
      : values_(sections.values),
        flatbuffer_(sections.flatbuffer),
        budget_(kMaxExpansion * sections.flatbuffer.size()) {}

  StoredGraph read_v1() && {
    const auto& file = verified_root<fb::GraphV1>("mgb1");
    graph_.writer_version = file.writer_version();
    for (const fb::OperatorV1* from : *file.operators()) {
      StoredOperator& op = add_operator(*from);
      for (size_t i = 0; i < size_of(from->output_names()); ++i) {
        op.output_names.push_back(text(from->output_names()->Get(i)));
      }
    }
    for (const fb::OutputV1* output : *file.outputs())
      graph_.outputs.push_back({output->variable()});
    return std::move(graph_);
  }

  StoredGraph read_v2() && {
    const auto& file = verified_root<fb::GraphV2>("mgv2");
    graph_.writer_version = file.writer_version();
    size_t next_variable = 0;
    for (const fb::OperatorV2* from : *file.operators()) {
      StoredOperator& op = add_operator(*from);
      op.type_name = text(from->type());
      for (size_t i = 0; i < size_of(from->outputs()); ++i, ++next_variable) {
        require(from->outputs()->Get(i) == next_variable,
                "the .mge file is damaged: its variables are out of order");
        const bool is_named = next_variable < size_of(file.variables());
        op.output_names.push_back(
            text(is_named ? file.variables()->Get(next_variable)->name() : nullptr));
      }
    }
    read_outputs(file);
    return std::move(graph_);
  }

 private:
  /// Tables can share their vectors, so a small file could otherwise describe a huge graph.
  static constexpr uint64_t kMaxExpansion = 8;

  void spend(uint64_t bytes) {
    require(bytes <= budget_, "the .mge file is damaged: it describes more than it holds");
    budget_ -= bytes;
  }

  template <class Root>
  const Root& verified_root(const char* identifier) {
    require(flatbuffer_.size() < FLATBUFFERS_MAX_BUFFER_SIZE, "a .mge graph must be under 2 GiB");
    const auto* data = reinterpret_cast<const uint8_t*>(flatbuffer_.data());
    if (!is_aligned(flatbuffer_)) {
      graph_.aligned_copy = Buffer(std::ssize(flatbuffer_));
      std::memcpy(graph_.aligned_copy.data(), data, flatbuffer_.size());
      data = graph_.aligned_copy.as<uint8_t>();
    }
    constexpr size_t kHeaderBytes = 12;  // the size, the root's offset and the identifier
    constexpr flatbuffers::uoffset_t kMaxDepth = 16;
    flatbuffers::Verifier verifier(data, flatbuffer_.size(), kMaxDepth, flatbuffer_.size());
    require(
        flatbuffer_.size() >= kHeaderBytes && verifier.VerifySizePrefixedBuffer<Root>(identifier),
        "the .mge file is damaged: its graph fails verification");
    return *flatbuffers::GetSizePrefixedRoot<Root>(data);
  }

  std::string_view text(const flatbuffers::String* string) {
    spend(1 + size_of(string));
    return string != nullptr ? std::string_view(string->c_str(), string->size()) : "";
  }

  Bytes value_of(const fb::TensorV1& tensor) {
    require(tensor.padding() <= tensor.size() && tensor.size() <= values_.size(),
            "the .mge file is damaged: a tensor lies outside it");
    return take(values_, tensor.size()).subspan(tensor.padding());
  }

  Bytes value_of(const fb::TensorV2& tensor) {
    require(tensor.format_tag() <= 1,
            "the model was dumped for OpenCL images or packed low-bit integers, which are not "
            "supported: dump it without those options");
    spend(size_of(tensor.data()));
    return bytes_of(tensor.data());
  }

  template <class Table>
  StoredOperator& add_operator(const Table& from) {
    require(std::ssize(graph_.operators) < kMaxNodes, "the model has more than {} nodes",
            kMaxNodes);
    StoredOperator op{.type_id = from.type_id(),
                      .name = text(from.name()),
                      .param_tag = from.param_type(),
                      .param = from.param(),
                      .output_type = real_type(from.output_type())};
    // The verifier has not looked at a parameter whose tag it does not know.
    if (*fb::EnumNameParam(op.param_tag) != 0 && op.param_tag != fb::Param::NONE)
      require_real(op.param);
    spend(size_of(from.inputs()));
    if (from.inputs()) op.inputs.assign(from.inputs()->begin(), from.inputs()->end());
    for (size_t i = 0; i < size_of(from.tensors()); ++i) {
      const auto& tensor = *from.tensors()->Get(i);
      Shape shape;
      for (size_t axis = 0; axis < size_of(tensor.shape()); ++axis) {
        shape.push_back(tensor.shape()->Get(axis));
      }
      op.tensors.push_back(
          {text(tensor.name()), shape, real_type(tensor.type()), value_of(tensor)});
    }
    if (size_of(from.blobs()) > 0) op.first_blob = as_text(bytes_of(from.blobs()->Get(0)->data()));
    return graph_.operators.emplace_back(std::move(op));
  }

  /// Aliases, if there are any, replace the list of outputs.
  void read_outputs(const fb::GraphV2& file) {
    std::unordered_map<uint32_t, uint32_t> by_original_id;
    for (const fb::OutputV2* output : *file.outputs()) {
      by_original_id[output->original_id()] = output->variable();
      if (size_of(file.aliases()) == 0) graph_.outputs.push_back({output->variable()});
    }
    for (size_t i = 0; i < size_of(file.aliases()); ++i) {
      const fb::OutputAlias& alias = *file.aliases()->Get(i);
      const auto output = by_original_id.find(alias.original_id());
      require(output != by_original_id.end(), "the .mge file is damaged: an alias names no output");
      graph_.outputs.push_back({output->second, text(alias.name())});
    }
  }

  StoredGraph graph_;
  Bytes values_;
  Bytes flatbuffer_;
  uint64_t budget_;
};

}  // namespace

bool starts_with_graph(Bytes bytes) {
  return is_v1(bytes) || (bytes.size() >= 12 && as_text(bytes).substr(8, 4) == "mgv2");
}

Bytes first_graph(Bytes bytes) {
  const Bytes last = find_sections(bytes).flatbuffer;
  return {bytes.data(), last.data() + last.size()};
}

void fetch_structure(ModelFile& file, Bytes bytes) {
  const Bytes flatbuffer = find_sections(bytes, &file).flatbuffer;
  // One that is not aligned is copied whole.
  if (is_v1(bytes) || !is_aligned(flatbuffer)) return file.fetch(flatbuffer);
  constexpr FlatLink kToTensors[] = {{fb::GraphV2::VT_OPERATORS, true},
                                     {fb::OperatorV2::VT_TENSORS, true}};
  file.fetch_around(flatbuffer, find_byte_vectors(file, flatbuffer.subspan(sizeof(uint32_t)),
                                                  kToTensors, fb::TensorV2::VT_DATA));
}

StoredGraph read_graph(Bytes bytes) {
  Reader reader(find_sections(bytes));
  return is_v1(bytes) ? std::move(reader).read_v1() : std::move(reader).read_v2();
}

}  // namespace wrenlite::formats::mge
