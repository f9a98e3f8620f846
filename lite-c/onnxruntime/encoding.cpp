#include "lite-c/onnxruntime/encoding.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "lite-c/onnxruntime/entries.h"
#include "lite-c/onnxruntime/tensors.h"

namespace wrenlite::ort {
namespace {

SharedContent new_tensor(Element element, std::span<const int64_t> shape) {
  return allocate_tensor(element, shape, *GetAllocatorWithDefaultOptions());
}

SharedContent tensor_of_labels(std::span<const WrenliteLabel> labels, bool are_strings) {
  const int64_t count = std::ssize(labels);
  SharedContent tensor = new_tensor(are_strings ? Element::string : Element::int64, {&count, 1});
  for (size_t i = 0; i < labels.size(); ++i) {
    if (are_strings) {
      tensor->strings[i].assign(labels[i].text, labels[i].text_size);
    } else {
      static_cast<int64_t*>(tensor->memory.get())[i] = labels[i].number;
    }
  }
  return tensor;
}

TypeInfo type_of(ValueKind kind, Element element, const TypeInfo* inner = nullptr) {
  TypeInfo type;
  type.kind = kind;
  type.tensor.element = element;
  type.tensor.has_shape = false;
  if (inner != nullptr) type.inner = std::make_shared<TypeInfo>(*inner);
  return type;
}

SharedContent zip_rows(const Port& output, const Content& scores) {
  const int64_t width = scores.shape.empty() ? 1 : scores.shape.back();
  require(scores.element == Element::float32 && width > 0 &&
              std::ranges::all_of(output.columns, [&](size_t column) { return column < width; }),
          "output '{}' is {}, which does not suit its labels", output.name,
          describe_tensor(scores.element, scores.shape));
  auto sequence = std::make_shared<Content>();
  sequence->kind = ValueKind::sequence;
  std::vector<size_t> positions = output.columns;
  for (size_t row = 0; row < scores.count / width; ++row) {
    sequence->parts.push_back(make_map(output.labels, gather(scores, positions)));
    for (size_t& position : positions) position += width;
  }
  return sequence;
}

SharedContent to_positions(const Port& input, const Content& strings) {
  SharedContent numbers = new_tensor(Element::int64, strings.shape);
  auto* next = static_cast<int64_t*>(numbers->memory.get());
  for (const std::string& string : strings.strings) {
    const auto found = input.label_positions.find(string);
    *next++ = found != input.label_positions.end() ? found->second : -1;
  }
  return numbers;
}

SharedContent to_strings(const Port& output, const Content& numbers) {
  require(numbers.element == Element::int64, "output '{}' does not suit its labels", output.name);
  SharedContent strings = make_tensor(Element::string, numbers.shape);
  const auto* next = static_cast<const int64_t*>(numbers.memory.get());
  for (std::string& string : strings->strings) {
    require(*next >= 0 && *next < std::ssize(output.labels->strings),
            "output '{}' holds a string that the model does not list", output.name);
    string = output.labels->strings[*next++];
  }
  return strings;
}

/// All elements, and a table of shapes whose rows are filled up with -1.
std::vector<SharedContent> join_items(const Port& input, const Content& sequence) {
  const Element element = input.type.inner->tensor.element;
  require(sequence.kind == ValueKind::sequence && sequence.element == element,
          "input '{}' must be a sequence of {}", input.name, describe_tensor(element, {}));
  const SharedContent shapes = new_tensor(
      Element::int64, std::array<int64_t, 2>{std::ssize(sequence.parts), WRENLITE_MAX_RANK});
  auto* row = static_cast<int64_t*>(shapes->memory.get());
  int64_t count = 0;
  for (const SharedContent& item : sequence.parts) {
    require_supported(item->shape.size() <= WRENLITE_MAX_RANK, "input '{}' has too many axes",
                      input.name);
    std::fill(std::ranges::copy(item->shape, row).out, row + WRENLITE_MAX_RANK, -1);
    row += WRENLITE_MAX_RANK;
    count += item->count;
  }
  const SharedContent elements = new_tensor(element, {&count, 1});
  auto* next = static_cast<char*>(elements->memory.get());
  for (const SharedContent& item : sequence.parts)
    next = std::copy_n(static_cast<const char*>(item->memory.get()), bytes_of(*item), next);
  return {elements, shapes};
}

SharedContent split_items(const Port& output, const Content& elements, const Content& shapes) {
  const auto require_sound = [&](bool is_sound) {
    require(is_sound, "output '{}' does not suit its shapes", output.name);
  };
  require_sound(shapes.element == Element::int64 && shapes.count % WRENLITE_MAX_RANK == 0);
  auto sequence = std::make_shared<Content>();
  sequence->kind = ValueKind::sequence;
  sequence->element = elements.element;
  size_t offset = 0;
  for (size_t start = 0; start < shapes.count; start += WRENLITE_MAX_RANK) {
    const int64_t* row = static_cast<const int64_t*>(shapes.memory.get()) + start;
    const SharedContent item =
        make_tensor(elements.element, {row, std::find(row, row + WRENLITE_MAX_RANK, -1)});
    require_sound(bytes_of(*item) <= bytes_of(elements) - offset);
    item->memory = {elements.memory, static_cast<char*>(elements.memory.get()) + offset};
    offset += bytes_of(*item);
    sequence->parts.push_back(item);
  }
  return sequence;
}

}  // namespace

void set_labels(Port& port, WrenliteLabelUse use, std::span<const WrenliteLabel> labels) {
  if (use == WRENLITE_LABELS_OF_ELEMENTS) {
    port.encoding = Port::Encoding::strings;
    port.type.tensor.element = Element::string;
    port.labels = tensor_of_labels(labels, true);
    for (int64_t position = 0; const std::string& label : port.labels->strings)
      port.label_positions.emplace(label, position++);
  } else if (use == WRENLITE_LABELS_OF_COLUMNS) {
    const SharedContent keys =
        tensor_of_labels(labels, !labels.empty() && labels[0].text != nullptr);
    const TypeInfo score = type_of(ValueKind::tensor, Element::float32);
    const TypeInfo map = type_of(ValueKind::map, keys->element, &score);
    port.encoding = Port::Encoding::maps;
    port.type = type_of(ValueKind::sequence, Element::undefined, &map);
    port.columns = key_order(*keys);
    port.labels = gather(*keys, port.columns);
  }
}

void set_sequence(Port& port) {
  const TypeInfo item = type_of(ValueKind::tensor, port.type.tensor.element);
  port.encoding = Port::Encoding::sequence;
  port.type = type_of(ValueKind::sequence, Element::undefined, &item);
}

std::vector<SharedContent> encode(const Port& input, const Content& value) {
  if (input.encoding == Port::Encoding::sequence) return join_items(input, value);
  return {to_positions(input, value)};
}

SharedContent decode(const Port& output, std::span<const SharedContent> arrays) {
  switch (output.encoding) {
    case Port::Encoding::strings: return to_strings(output, *arrays[0]);
    case Port::Encoding::maps: return zip_rows(output, *arrays[0]);
    default: return split_items(output, *arrays[0], *arrays[1]);
  }
}

}  // namespace wrenlite::ort
