#include "lite/load_and_run/json_inputs.h"

#include <nlohmann/json.hpp>

#include "lite/load_and_run/numbers.h"

namespace wrenlite::tool {
namespace {

using Json = nlohmann::json;

DType parse_type(const std::string& name) {
  if (name == "float") return DType::f32;
  if (name == "int") return DType::i32;
  for (int code = 0; code <= static_cast<int>(DType::boolean); ++code) {
    if (describe(static_cast<DType>(code)) == name) return static_cast<DType>(code);
  }
  fail("'{}' is not an element type", name);
}

Tensor read_tensor(const Json& entry) {
  Numbers numbers{Shape(entry.at("shape").get<std::vector<int64_t>>())};
  for (const Json& value : entry.at("raw")) {
    numbers.values.push_back(value.is_boolean() ? value.get<bool>() : value.get<Number>());
  }
  return tensor_of(parse_type(entry.at("type").get<std::string>()), numbers);
}

}  // namespace

bool is_json_object(std::string_view file) {
  const size_t start = file.find_first_not_of("\xef\xbb\xbf \t\r\n");
  return start != std::string_view::npos && file[start] == '{';
}

std::map<std::string, Tensor> read_json_inputs(std::string_view file) try {
  const Json root = Json::parse(file);
  require(root.is_object(), "expected an object with a key for each input");
  std::map<std::string, Tensor> inputs;
  for (const auto& item : root.items()) {
    inputs[item.key()] = with_context([&] { return fmt::format("'{}'", item.key()); },
                                      [&] { return read_tensor(item.value()); });
  }
  return inputs;
} catch (const Json::exception& error) {
  // It starts with the exception's id, in brackets.
  const std::string_view message = error.what();
  fail("{}", message.substr(message.find(' ') + 1));
}

}  // namespace wrenlite::tool
