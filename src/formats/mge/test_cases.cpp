#include "formats/mge/test_cases.h"

#include <set>

#include "formats/mge/bytes.h"
#include "formats/mge/import.h"
#include "formats/mge/stored_graph.h"

namespace wrenlite::formats::mge {
namespace {

constexpr std::string_view kMagic = "mgbtest0";

Bytes take_graph(Bytes& rest) { return take(rest, first_graph(rest).size()); }

/// A case is a graph of constants: one output per input of the model, in the order of their names.
std::map<std::string, Tensor> read_case(Bytes bytes, const std::set<std::string>& names) {
  const Graph values = mge::import_model(bytes, {});
  require(values.outputs.size() == names.size(), "it has {} values for {} inputs",
          values.outputs.size(), names.size());
  std::map<std::string, Tensor> inputs;
  for (const std::string& name : names) {
    const Tensor value = values.constant(values.outputs[inputs.size()].value);
    require(static_cast<bool>(value), "the value of '{}' is not a constant", name);
    inputs.emplace(name, value);
  }
  return inputs;
}

}  // namespace

bool has_test_cases(Bytes bytes) { return as_text(bytes).starts_with(kMagic); }

TestFile split_test_file(Bytes bytes, const ImportOptions& options) {
  require(has_test_cases(bytes), "this file holds no test cases");
  Bytes rest = bytes.subspan(kMagic.size());
  const auto count = take_scalar<uint32_t>(rest);
  TestFile file{take_graph(rest)};
  std::set<std::string> names;
  for (const Port& input : mge::import_model(file.model, options).inputs) names.insert(input.name);
  for (uint32_t i = 0; i < count; ++i) {
    with_context([&] { return fmt::format("test case {} of {}", i, count); },
                 [&] { file.cases.push_back(read_case(take_graph(rest), names)); });
  }
  return file;
}

}  // namespace wrenlite::formats::mge
