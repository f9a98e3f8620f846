// Takes a .mge graph apart by its schema. Fields at their defaults, which a FlatBuffer leaves out,
// are filled in, so that they can change too.

#include <flatbuffers/reflection.h>

#include "formats/mge/stored_graph.h"
#include "formats/mge/test_cases.h"
#include "lite/src/files.h"
#include "test/fuzz/mutators.h"
#include "test/fuzz/tree.h"

namespace wrenlite::fuzz {
namespace {

using Kind = Tree::Kind;
using reflection::BaseType;

const reflection::Schema& schema() {
  static const formats::MappedFile file(
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("mge_graph.bfbs"));
  return *reflection::GetSchema(file.bytes().data());
}

const reflection::Object& object(int type) { return *schema().objects()->Get(type); }

/// Of a scalar or a struct; 0 for what is reached through an offset.
size_t inline_size(BaseType base, int type) {
  if (base == BaseType::Obj && object(type).is_struct()) return object(type).bytesize();
  return flatbuffers::IsScalar(base) ? flatbuffers::GetTypeSize(base) : 0;
}

const uint8_t* follow(const uint8_t* offset) {
  return offset + flatbuffers::ReadScalar<flatbuffers::uoffset_t>(offset);
}

void read_table(const uint8_t* data, Tree& table);

/// `at` holds the value, or the offset to it.
void read_value(const uint8_t* at, BaseType base, Tree& value) {
  if (const size_t size = inline_size(base, value.type)) {
    value.kind = base == BaseType::Float ? Kind::real : Kind::integer;
    std::memcpy(&value.number, at, std::min(size, sizeof value.number));
  } else if (base == BaseType::String) {
    value.kind = Kind::text;
    value.bytes = reinterpret_cast<const flatbuffers::String*>(follow(at))->str();
  } else {
    read_table(follow(at), value);
  }
}

void read_list(const uint8_t* data, BaseType element, Tree& list) {
  const auto& vector = *reinterpret_cast<const flatbuffers::VectorOfAny*>(data);
  if (element == BaseType::UByte) {
    list.kind = Kind::data;
    list.bytes.assign(reinterpret_cast<const char*>(vector.Data()), vector.size());
    return;
  }
  const Tree blank = list;
  list.kind = Kind::list;
  const size_t size = inline_size(element, list.type);
  for (size_t i = 0; i < vector.size(); ++i) {
    read_value(vector.Data() + i * (size > 0 ? size : sizeof(flatbuffers::uoffset_t)), element,
               list.children.emplace_back(blank));
  }
}

void read_table(const uint8_t* data, Tree& table) {
  const auto& stored = *reinterpret_cast<const flatbuffers::Table*>(data);
  for (int index = 0; const reflection::Field* field : *object(table.type).fields()) {
    Tree value{.parent_type = table.type, .field = index++, .type = field->type()->index()};
    const BaseType base = field->type()->base_type();
    const uint8_t* at = field->deprecated() ? nullptr : stored.GetAddressOf(field->offset());
    const auto default_real = static_cast<float>(field->default_real());
    const int64_t default_integer = field->default_integer();
    if (at == nullptr && flatbuffers::IsScalar(base)) {
      at = base == BaseType::Float ? reinterpret_cast<const uint8_t*>(&default_real)
                                   : reinterpret_cast<const uint8_t*>(&default_integer);
    }
    if (at == nullptr) continue;
    if (base == BaseType::Union) {
      const auto tag =
          stored.GetField<uint8_t>(field->offset() - sizeof(flatbuffers::voffset_t), 0);
      const auto* member = schema().enums()->Get(value.type)->values()->LookupByKey(tag);
      if (tag == 0 || member == nullptr) continue;
      value.type = member->union_type()->index();
    }
    if (base == BaseType::Vector) {
      read_list(follow(at), field->type()->element(), value);
    } else {
      read_value(at, base, value);
    }
    table.children.push_back(std::move(value));
  }
}

class Writer {
 public:
  std::string file(const Tree& root, const char* identifier) {
    builder_.FinishSizePrefixed(flatbuffers::Offset<void>(table(root)), identifier);
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

 private:
  /// Writes what an offset will point to, and returns that. Gives 0 for a number.
  flatbuffers::uoffset_t target(const Tree& value) {
    switch (value.kind) {
      case Kind::text:
      case Kind::data: return builder_.CreateString(value.bytes).o;
      case Kind::table: return table(value);
      case Kind::list: return list(value);
      default: return 0;
    }
  }

  static const reflection::Field& field_of(const Tree& value) {
    return *object(value.parent_type).fields()->Get(value.field);
  }

  flatbuffers::uoffset_t list(const Tree& items) {
    const size_t size = inline_size(field_of(items).type()->element(), items.type);
    std::vector<flatbuffers::Offset<void>> offsets;
    for (const Tree& item : items.children) offsets.emplace_back(target(item));
    if (size == 0) return builder_.CreateVector(offsets).o;
    std::vector<uint8_t> bytes(offsets.size() * size);
    uint8_t* next = bytes.data();
    for (const Tree& item : items.children) {
      std::memcpy(std::exchange(next, next + size), &item.number,
                  std::min(size, sizeof item.number));
    }
    builder_.PreAlign(bytes.size(), sizeof(uint64_t));
    builder_.PushBytes(bytes.data(), bytes.size());
    return builder_.PushElement(static_cast<flatbuffers::uoffset_t>(offsets.size()));
  }

  flatbuffers::uoffset_t table(const Tree& fields) {
    std::map<flatbuffers::voffset_t, std::pair<const Tree*, flatbuffers::uoffset_t>> by_slot;
    for (const Tree& value : fields.children)
      by_slot[field_of(value).offset()] = {&value, target(value)};
    const auto start = builder_.StartTable();
    for (const auto& [slot, entry] : by_slot) {
      const auto& [value, offset] = entry;
      switch (offset != 0 ? 0 : inline_size(field_of(*value).type()->base_type(), value->type)) {
        case 0: builder_.AddOffset(slot, flatbuffers::Offset<void>(offset)); break;
        case 1: builder_.AddElement<uint8_t>(slot, value->number); break;
        case 2: builder_.AddElement<uint16_t>(slot, value->number); break;
        case 4: builder_.AddElement<uint32_t>(slot, value->number); break;
        default: builder_.AddElement<uint64_t>(slot, value->number);
      }
    }
    return builder_.EndTable(start);
  }

  flatbuffers::FlatBufferBuilder builder_;
};

/// The first graph of a file, and what lies around its FlatBuffer.
struct Parts {
  explicit Parts(std::string_view file) {
    const size_t start = formats::mge::has_test_cases(as_bytes(file)) ? 12 : 0;
    const std::string_view graph = as_text(formats::mge::first_graph(as_bytes(file.substr(start))));
    formats::mge::read_graph(as_bytes(graph));  // Verifies it.
    is_v1 = graph.starts_with("MGBS") || graph.starts_with("MGBC");
    size_t header = 0;
    if (is_v1) {
      const size_t size_at = graph.starts_with("MGBC") ? 16 : 8;
      std::memcpy(&header, &graph[size_at], sizeof header);
      header += size_at + sizeof header;
    }
    before = file.substr(0, start + header);
    after = file.substr(start + graph.size());

    const std::string name = fmt::format("wrenlite.formats.mge.fb.GraphV{}", is_v1 ? 1 : 2);
    while (object(tree.type).name()->str() != name) ++tree.type;
    const std::vector<uint8_t> aligned(graph.begin() + header, graph.end());
    read_table(follow(&aligned[sizeof(flatbuffers::uoffset_t)]), tree);
  }

  bool is_v1;
  std::string before;
  Tree tree{.parent_type = -1};
  std::string after;
};

}  // namespace

std::string mutate_mge(std::string_view model, std::string_view donor, Dice& dice) {
  Parts parts(model);
  mutate(parts.tree, Parts(donor).tree, dice);
  return parts.before + Writer().file(parts.tree, parts.is_v1 ? "mgb1" : "mgv2") + parts.after;
}

}  // namespace wrenlite::fuzz
