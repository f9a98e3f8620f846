#include "lite/load_and_run/inputs.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "lite/load_and_run/json_inputs.h"
#include "lite/load_and_run/npy.h"
#include "lite/load_and_run/numbers.h"
#include "lite/src/files.h"
#include "lite/src/layout.h"
#include "lite/src/log.h"

namespace wrenlite::tool {
namespace {

/// One entry of --input.
struct Entry {
  std::optional<std::string> name;
  std::string value;
};

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

/// Names and paths can both hold colons, so the longest name of the graph's that fits wins.
Entry split_entry(const std::string& text, const Graph& graph) {
  size_t colon = 0;
  for (const Port& input : graph.inputs) {
    if (text.starts_with(input.name + ':')) colon = std::max(colon, input.name.size());
  }
  if (colon == 0) colon = is_file(text) ? std::string::npos : text.find(':');
  if (colon == std::string::npos) return {std::nullopt, text};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

const Port& find_input(const Graph& graph, const std::optional<std::string>& name) {
  if (!name && graph.inputs.size() == 1) return graph.inputs[0];
  std::string names;
  for (const Port& input : graph.inputs) {
    if (input.name == name.value_or("data")) return input;
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", input.name);
  }
  if (name) fail("the model has no input named '{}' (inputs: {})", *name, names);
  fail("say which input this is for, as NAME:VALUE (inputs: {})", names);
}

DType dtype_of_input(const Port& input) { return input.declared.dtype.value_or(DType::f32); }

Tensor converted(const Tensor& tensor, const Port& input) {
  const DType wanted = input.declared.dtype.value_or(tensor.dtype());
  if (tensor.dtype() == wanted) return tensor;
  log(INFO, "input '{}' takes {}: converting from {}", input.name, wanted, tensor.dtype());
  return tensor_of(wanted, numbers_of(tensor));
}

/// Every byte is 1, as in MegEngine's load_and_run.
Tensor from_shape(std::string_view text, const Port& input) {
  require(text.ends_with('}'), "a shape ends with '}}'");
  const Tensor extents = tensor_of(DType::i64, parse_numbers(text.substr(1, text.size() - 2)));
  Tensor tensor({dtype_of_input(input), Shape(extents.to_ints())});
  std::memset(tensor.data(), 1, tensor.type().bytes());
  return tensor;
}

bool is_list_of_numbers(const std::string& text) {
  return text.find_first_not_of("0123456789+-.eE,[] ") == std::string::npos && !is_file(text);
}

void add(const Port& input, const Tensor& tensor, GivenInputs& given) {
  require(given.tensors.emplace(input.name, converted(tensor, input)).second,
          "input '{}' is given twice", input.name);
}

void read_entry(const Entry& entry, const Graph& graph, const PictureOptions& picture,
                GivenInputs& given) {
  if (entry.value.starts_with('{') || is_list_of_numbers(entry.value)) {
    const Port& input = find_input(graph, entry.name);
    add(input,
        entry.value.starts_with('{') ? from_shape(entry.value, input)
                                     : tensor_of(dtype_of_input(input), parse_numbers(entry.value)),
        given);
    return;
  }
  const formats::MappedFile mapped(entry.value);
  const std::string_view file = as_text(mapped.bytes());
  if (is_npy(file) || is_picture(file)) {
    const Port& input = find_input(graph, entry.name);
    add(input, read_sample(file, input, picture), given);
    given.has_picture = given.has_picture || is_picture(file);
  } else {
    require(entry.value.ends_with(".json") || file.starts_with('{'),
            "this is not an npy, JSON, PNG, JPEG, binary PPM or binary PGM file");
    for (const auto& [name, tensor] : read_json_inputs(file)) {
      add(find_input(graph, name), tensor, given);
    }
  }
}

/// Cycles through the items that the tensor has.
void set_batch_size(lite::Tensor& tensor, int batch_size) {
  lite::Tensor old;
  old.copy_from(tensor);
  lite::Layout layout = old.get_layout();
  const size_t items = std::exchange(layout.shapes[0], batch_size);
  require(items > 0, "--batch_size cannot repeat an empty input");
  tensor.set_layout(layout);
  for (size_t i = 0; i < batch_size; ++i) {
    tensor.slice({i}, {i + 1})->copy_from(*old.slice({i % items}, {i % items + 1}));
  }
}

}  // namespace

Tensor read_sample(std::string_view file, const Port& input, const PictureOptions& picture) {
  if (is_npy(file)) return converted(read_npy(file), input);
  require(is_picture(file), "this is not an npy, PNG, JPEG, binary PPM or binary PGM file");
  return read_picture(file, input.declared, picture);
}

GivenInputs read_inputs(const Options& options, const Graph& graph) {
  GivenInputs given;
  std::istringstream entries(options.inputs);
  for (std::string text; std::getline(entries, text, ';');) {
    with_context([&] { return fmt::format("--input '{}'", text); },
                 [&] { read_entry(split_entry(text, graph), graph, options.picture, given); });
  }
  require(given.has_picture || options.picture == PictureOptions(),
          "--resize, --white, --mean, --std and --bgr apply to pictures, but --input names none");
  return given;
}

void set_inputs(lite::Network& network, const NamedTensors& tensors,
                std::optional<int> batch_size) {
  for (const auto& [name, value] : tensors) {
    const std::shared_ptr<lite::Tensor> input = network.get_io_tensor(name, LITE_INPUT);
    input->set_layout(to_lite(as_seen_by_caller(value.type())));
    std::memcpy(input->get_memory_ptr(), value.data(), value.type().bytes());
  }
  for (const std::string& name : network.get_all_input_name()) {
    lite::Tensor& input = *network.get_io_tensor(name, LITE_INPUT);
    require(input.get_layout().ndim > 0, "the model gives input '{}' no shape: use --input", name);
    if (batch_size) set_batch_size(input, *batch_size);
    if (!tensors.contains(name)) {
      log(INFO, "input '{}' is not given: using zeros of {}", name, from_lite(input.get_layout()));
    }
  }
}

}  // namespace wrenlite::tool
