#include "test/fuzz/custom_operators.h"

#include <cstring>
#include <span>
#include <string_view>

#include "dnn/core/shape.h"
#include "lite-c/wrenlite_c.h"
#include "lite/src/layout.h"

namespace wrenlite::fuzz {
namespace {

std::string_view bytes_of(const WrenliteArray& array) {
  if (array.rank < 0 || array.data == nullptr) return {};
  Shape shape;
  for (const int64_t extent : std::span(array.shape, array.rank)) shape.push_back(extent);
  const int64_t bytes = TensorType{from_lite(array.data_type), shape}.bytes();
  return {static_cast<const char*>(array.data), static_cast<size_t>(bytes)};
}

/// So that the sanitizer checks every pointer and size.
void read_everything(const WrenliteOperatorCall& call) {
  [[maybe_unused]] static volatile size_t seen = 0;
  const auto read = [](std::string_view bytes) { seen = std::hash<std::string_view>()(bytes); };
  for (const WrenliteArray& input : std::span(call.inputs, call.input_count)) read(bytes_of(input));
  for (const WrenliteAttribute& attribute : std::span(call.attributes, call.attribute_count)) {
    read(attribute.name);
    read(bytes_of(attribute.numbers));
    for (const WrenliteText& text : std::span(attribute.strings, attribute.string_count))
      read({text.data, text.size + 1});
  }
}

int infer_copies(WrenliteOperatorCall* call) {
  read_everything(*call);
  if (call->output_count > call->input_count)
    return wrenlite_fail_operator(call, "it has more outputs than inputs");
  for (size_t i = 0; i < call->output_count; ++i) {
    call->outputs[i] = call->inputs[i];
    call->outputs[i].data = nullptr;
  }
  return 0;
}

int compute_copies(WrenliteOperatorCall* call) {
  if (infer_copies(call) != 0) return -1;
  for (size_t i = 0; i < call->output_count; ++i) {
    if (wrenlite_open_output(call, i) != 0) return -1;
    const std::string_view bytes = bytes_of(call->inputs[i]);
    if (!bytes.empty()) std::memmove(call->outputs[i].data, bytes.data(), bytes.size());
  }
  return 0;
}

}  // namespace

void register_custom_operators() {
  for (const WrenliteOperator& definition :
       {WrenliteOperator{"fuzz.Copy", infer_copies, 0b10, compute_copies},
        WrenliteOperator{"fuzz.LateCopy", nullptr, 0, compute_copies}}) {
    require(wrenlite_register_operator(&definition) == 0, "{}", LITE_get_last_error());
  }
}

}  // namespace wrenlite::fuzz
