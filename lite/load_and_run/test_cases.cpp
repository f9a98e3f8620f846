#include "lite/load_and_run/test_cases.h"

#include <charconv>
#include <filesystem>

#include "lite/load_and_run/npy.h"
#include "lite/load_and_run/port_entries.h"
#include "lite/load_and_run/tensor_file.h"
#include "lite/src/files.h"

namespace wrenlite::tool {
namespace {

namespace fs = std::filesystem;

/// The entries of `folder` that are named `prefix`, a number, and perhaps an extension of a tensor.
std::map<size_t, fs::path> numbered_entries(const fs::path& folder, std::string_view prefix) {
  std::map<size_t, fs::path> entries;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    const std::string name = path.filename().string();
    if (!name.starts_with(prefix)) continue;
    size_t number = 0;
    const auto [rest, error] =
        std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
    const std::string_view extension = rest;
    if (error != std::errc() || !(extension.empty() || extension == ".pb" || extension == ".npy")) {
      continue;
    }
    const auto [place, is_new] = entries.emplace(number, path);
    require(is_new, "it holds both '{}' and '{}'", place->second.filename().string(), name);
  }
  return entries;
}

/// Files go with the graph's inputs and outputs by position, as in ONNX's tests.
TestCase read_data_set(const fs::path& folder, const Graph& graph) {
  const auto read = [&](std::string_view role, size_t count,
                        FunctionRef<void(size_t, const Tensor&)> take) {
    for (const auto& entry : numbered_entries(folder, fmt::format("{}_", role))) {
      with_context([&] { return fmt::format("'{}'", entry.second.string()); },
                   [&] {
                     require(entry.first < count, "the model has no {} {}", role, entry.first);
                     take(entry.first, read_tensor_file(entry.second));
                   });
    }
  };
  TestCase test{folder.filename().string()};
  read("input", graph.inputs.size(), [&](size_t index, const Tensor& tensor) {
    test.inputs[graph.inputs[index].name] = as_taken_by(graph.inputs[index], tensor);
  });
  read("output", graph.outputs.size(),
       [&](size_t index, const Tensor& tensor) { test.expected[index] = tensor; });
  require(!test.expected.empty(),
          "'{}' holds no test_data_set_N folders, and no output_N.pb or output_N.npy files",
          folder.string());
  return test;
}

std::vector<TestCase> read_expectations(const std::string& expect, const Graph& graph) {
  std::vector<TestCase> cases;
  if (std::error_code ignored; fs::is_directory(expect, ignored)) {
    for (const auto& [number, folder] : numbered_entries(expect, "test_data_set_")) {
      cases.push_back(read_data_set(folder, graph));
    }
    if (cases.empty()) cases.push_back(read_data_set(expect, graph));
    return cases;
  }
  TestCase& test = cases.emplace_back();
  const PortList outputs{"output", graph.outputs};
  for_each_entry("expect", expect, outputs, [&](const Entry& entry) {
    const Tensor tensor = read_tensor_file(entry.value);
    const Port& output = outputs.find(entry.name);
    require(test.expected.emplace(&output - graph.outputs.data(), tensor).second,
            "output '{}' is given twice", output.name);
  });
  return cases;
}

}  // namespace

std::vector<TestCase> find_test_cases(const std::vector<NamedTensors>& stored,
                                      const std::string& expect, const Graph& graph) {
  std::vector<TestCase> cases = expect.empty()
                                    ? std::vector<TestCase>(std::max<size_t>(stored.size(), 1))
                                    : read_expectations(expect, graph);
  require(stored.empty() || stored.size() == cases.size(),
          "the model brings {} test cases, but --expect gives {}", stored.size(), cases.size());
  for (size_t i = 0; i < stored.size(); ++i) {
    cases[i].inputs.insert(stored[i].begin(), stored[i].end());
  }
  return cases;
}

size_t count_input_files(const std::string& expect) {
  if (std::error_code ignored; !fs::is_directory(expect, ignored)) return 0;
  const auto data_sets = numbered_entries(expect, "test_data_set_");
  const fs::path folder = data_sets.empty() ? fs::path(expect) : data_sets.begin()->second;
  const auto inputs = numbered_entries(folder, "input_");
  return inputs.empty() ? 0 : inputs.rbegin()->first + 1;
}

void save_outputs(const std::vector<Tensor>& outputs, const std::string& folder) {
  make_folder(folder);
  for (size_t i = 0; i < outputs.size(); ++i) {
    write_npy(fmt::format("{}/output_{}.npy", folder, i), outputs[i]);
  }
}

}  // namespace wrenlite::tool
