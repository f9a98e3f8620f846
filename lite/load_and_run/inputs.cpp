#include "lite/load_and_run/inputs.h"

#include <cstring>

#include "lite/load_and_run/json_inputs.h"
#include "lite/load_and_run/npy.h"
#include "lite/load_and_run/numbers.h"
#include "lite/load_and_run/port_entries.h"
#include "lite/load_and_run/tensor_file.h"
#include "lite/load_and_run/text.h"
#include "lite/src/files.h"
#include "lite/src/layout.h"
#include "lite/src/log.h"

namespace wrenlite::tool {
namespace {

DType dtype_of_input(const Port& input) { return input.declared.dtype.value_or(DType::f32); }

/// Every byte is 1, as in MegEngine's load_and_run.
Tensor from_shape(std::string_view text, const Port& input) {
  require(text.ends_with('}'), "a shape ends with '}}'");
  Tensor tensor({dtype_of_input(input), parse_shape(text.substr(1, text.size() - 2))});
  std::memset(tensor.data(), 1, tensor.type().bytes());
  return tensor;
}

bool is_list_of_numbers(const std::string& text) {
  return text.find_first_not_of("0123456789+-.eE,[] ") == std::string::npos && !is_file(text);
}

void add(const Port& input, const Tensor& tensor, GivenInputs& given) {
  require(given.tensors.emplace(input.name, as_taken_by(input, tensor)).second,
          "input '{}' is given twice", input.name);
}

void read_entry(const Entry& entry, const PortList& inputs, const PictureOptions& picture,
                GivenInputs& given) {
  if (entry.value.starts_with('{') || is_list_of_numbers(entry.value)) {
    const Port& input = inputs.find(entry.name);
    add(input,
        entry.value.starts_with('{') ? from_shape(entry.value, input)
                                     : tensor_of(dtype_of_input(input), parse_numbers(entry.value)),
        given);
    return;
  }
  const formats::MappedFile mapped(entry.value);
  const std::string_view file = as_text(mapped.bytes());
  if (is_npy(file) || is_picture(file)) {
    const Port& input = inputs.find(entry.name);
    add(input, read_sample(file, input, picture), given);
    given.has_picture = given.has_picture || is_picture(file);
  } else if (entry.value.ends_with(".pb")) {
    add(inputs.find(entry.name), read_tensor_file(entry.value), given);
  } else {
    require(!file.starts_with("PK"), "this is an npz or zip archive: give the npy files in it");
    require(entry.value.ends_with(".json") || is_json_object(file),
            "this is not an npy, JSON, PNG, JPEG, binary PPM, binary PGM or .pb file");
    for (const auto& [name, tensor] : read_json_inputs(file)) add(inputs.find(name), tensor, given);
  }
}

}  // namespace

Tensor as_taken_by(const Port& input, const Tensor& tensor) {
  const DType wanted = input.declared.dtype.value_or(tensor.dtype());
  if (tensor.dtype() != wanted) {
    log(INFO, "input '{}' takes {}: converting from {}", printable(input.name), wanted,
        tensor.dtype());
  }
  const bool is_scalar = input.declared.shape == Shape() && tensor.shape() == Shape{1};
  return converted(is_scalar ? tensor.reshaped({}) : tensor, wanted);
}

Tensor read_sample(std::string_view file, const Port& input, const PictureOptions& picture) {
  if (is_npy(file)) return as_taken_by(input, read_npy(file));
  require(is_picture(file), "this is not an npy, PNG, JPEG, binary PPM or binary PGM file");
  return read_picture(file, input.declared, picture);
}

GivenInputs read_inputs(const Options& options, const Graph& graph) {
  GivenInputs given;
  const PortList inputs{"input", graph.inputs};
  for_each_entry("input", options.inputs, inputs,
                 [&](const Entry& entry) { read_entry(entry, inputs, options.picture, given); });
  require(given.has_picture || options.picture == PictureOptions(),
          "--resize, --white, --mean, --std and --bgr apply to pictures, but --input names none");
  return given;
}

Tensor with_batch_size(const Tensor& tensor, int64_t batch_size) {
  TensorType type = tensor.type();
  if (type.shape.rank() == 0) return tensor;
  const int64_t items = std::exchange(type.shape[0], batch_size);
  require(items > 0, "--batch_size cannot repeat an empty input");
  const int64_t item_bytes = tensor.type().bytes() / items;
  Tensor result(type);
  const auto* from = static_cast<const std::byte*>(tensor.data());
  auto* to = static_cast<std::byte*>(result.data());
  for (int64_t i = 0; i < batch_size; ++i) {
    to = std::copy_n(from + i % items * item_bytes, item_bytes, to);
  }
  return result;
}

void set_inputs(lite::Network& network, const NamedTensors& tensors) {
  for (const auto& [name, value] : tensors) {
    const std::shared_ptr<lite::Tensor> input = network.get_io_tensor(name, LITE_INPUT);
    input->set_layout(to_lite(as_seen_by_caller(value.type())));
    std::memcpy(input->get_memory_ptr(), value.data(), value.type().bytes());
  }
}

}  // namespace wrenlite::tool
