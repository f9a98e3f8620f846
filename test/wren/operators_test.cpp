#include <catch2/catch.hpp>
#include <cstring>
#include <fstream>
#include <set>
#include <sstream>

#include "formats/import.h"
#include "formats/wren/save.h"
#include "ops/operator_list.h"
#include "test/support/graphs.h"
#include "test/wren/samples.h"
#include "test/wren/tape.h"

namespace wrenlite::formats::wren {
namespace {

namespace fs = std::filesystem;
using namespace test;
using Names = std::set<std::string>;

const fs::path kRoot = WRENLITE_SOURCE_DIR;

template <class... Ops>
Names names_of(ops::OperatorList<Ops...>) {
  Names names = {std::string(Ops::name)...};
  CHECK(names.size() == sizeof...(Ops));
  return names;
}

std::string text_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::vector<Tensor> run(Graph graph) {
  return session_of(std::move(graph)).run({Tensor::scalar(1.F)});
}

TEST_CASE("the operator list holds every operator in src/ops") {
  constexpr std::string_view kMark = "static constexpr std::string_view name = \"";
  const Names listed = names_of(ops::AllOperators());
  size_t found = 0;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(kRoot / "src/ops")) {
    if (file.is_directory() || file.path().parent_path().filename() == "fused") continue;
    const std::string text = text_of(file.path());
    for (size_t at = 0; (at = text.find(kMark, at)) != std::string::npos; ++found) {
      at += kMark.size();
      const std::string name = text.substr(at, text.find('"', at) - at);
      INFO("add " << name << " to src/ops/operator_list.h");
      CHECK(listed.contains(name));
    }
  }
  CHECK(found == listed.size());
}

TEST_CASE("every operator gives the same outputs after it is saved and loaded") {
  const Graph original = every_operator();
  const std::vector<std::byte> file = to_bytes(original);
  const Graph loaded = import_model(file);

  Names sampled;
  for (const Node& node : loaded.nodes) sampled.emplace(node.op.name());
  for (const std::string& name : names_of(ops::AllOperators())) {
    INFO("add a sample of " << name << " to test/wren/samples.cpp");
    CHECK(sampled.contains(name));
  }
  const std::vector<Tensor> before = run(original);
  const std::vector<Tensor> after = run(loaded);
  for (size_t i = 0; i < before.size(); ++i) {
    INFO(original.outputs[i].name);
    REQUIRE(before[i].size() > 0);
    REQUIRE(after[i].type() == before[i].type());
    CHECK(std::memcmp(after[i].data(), before[i].data(), before[i].type().bytes()) == 0);
  }
  CHECK((to_bytes(loaded) == file));
}

TEST_CASE("the files of each version give the outputs that they gave when it was frozen") {
  const auto folder = kRoot / "test/wren" / GENERATE("version_1", "version_2");
  const FileAccess access = GENERATE(FileAccess::read, FileAccess::map);
  const Graph expected = load_model(folder / "outputs.wren");
  const std::vector<Tensor> outputs = run(load_model(folder / "operators.wren", {}, access));

  REQUIRE(outputs.size() == expected.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    INFO(expected.outputs[i].name);
    const Tensor then = expected.constant(expected.outputs[i].value);
    REQUIRE(outputs[i].type() == then.type());
    // Processors round differently.
    CHECK_THAT(outputs[i].to_doubles(), Catch::Matchers::Approx(then.to_doubles()).margin(1e-5));
  }
}

TEST_CASE("a file with retired operators can be saved again, with today's") {
  const auto folder = kRoot / "test/wren" / GENERATE("version_1", "version_2");
  REQUIRE(text_of(folder / "operators.wren").find("SumPatches") != std::string::npos);
  const Graph loaded = load_model(folder / "operators.wren");
  const Names listed = names_of(ops::AllOperators());
  for (const Node& node : loaded.nodes) CHECK(listed.contains(std::string(node.op.name())));

  const std::vector<Tensor> before = run(loaded);
  const std::vector<Tensor> after = run(import_model(to_bytes(loaded)));
  REQUIRE(after.size() == before.size());
  for (size_t i = 0; i < before.size(); ++i) CHECK(after[i].to_doubles() == before[i].to_doubles());
}

TEST_CASE("write the files for a new version, in the current folder", "[.freeze]") {
  const Graph graph = every_operator();
  Builder results;
  for (size_t i = 0; const Tensor& output : run(graph)) {
    results.output(graph.outputs[i++].name, results.constant(output));
  }
  save(graph, "operators.wren");
  save(results.finish(), "outputs.wren");
}

TEST_CASE("an operator with a wild number among its attributes runs or is refused") {
  const Graph all = every_operator();
  int refused = 0;
  for (const Port& port : all.outputs) {
    Graph graph = all;
    graph.outputs = {port};
    graph.remove_dead_code();
    Operator& op = graph.nodes.back().op;
    Tape sound;
    write_attributes(sound, op);
    for (size_t i = 0; i < sound.items.size(); ++i) {
      if (!std::holds_alternative<int64_t>(sound.items[i])) continue;
      for (const int64_t wild : {INT64_MIN, -1L, 0L, 9L, int64_t{1} << 62, INT64_MAX}) {
        CAPTURE(op.name(), i, wild);
        Tape tape = sound;
        tape.items[i] = wild;
        tape.rewind();
        try {
          op = read_operator(tape, op.name());
          run(graph);
        } catch (const Error&) {
          ++refused;
        }
      }
    }
  }
  CHECK(refused > 1000);
}

template <class T>
std::string signature(T value) {
  if constexpr (std::is_enum_v<T>) {
    std::istringstream list{std::string(enumerator_names<T>())};
    std::string text;
    for (const std::string& name : Names{std::istream_iterator<std::string>(list), {}}) {
      text += (text.empty() ? "" : "|") + name;
    }
    return text;
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::string(describe(dtype_of<T>));
  } else if constexpr (std::is_same_v<T, Dims>) {
    return "[int64]";
  } else if constexpr (std::is_same_v<T, std::string> ||
                       std::is_same_v<T, decltype(ops::Custom::definition)>) {
    return "text";
  } else if constexpr (std::is_same_v<T, Tensor>) {
    return "tensor";
  } else if constexpr (std::is_same_v<T, Subgraph>) {
    return "graph";
  } else if constexpr (requires { value.has_value(); }) {
    return signature(typename T::value_type{}) + "?";
  } else if constexpr (requires { value.size(); }) {
    return "[" + signature(typename T::value_type{}) + "]";
  } else {
    std::string text;
    visit_fields(value, [&](auto&... fields) { ((text += ", " + signature(fields)), ...); });
    return "{" + text.erase(0, 2) + "}";
  }
}

template <class... Ops>
std::string signatures(ops::OperatorList<Ops...>) {
  std::string text;
  for (const std::string& line : Names{fmt::format("{} {}\n", Ops::name, signature(Ops{}))...})
    text += line;
  return text;
}

TEST_CASE("the attributes are those on record") {
  const std::string now = signatures(ops::AllOperators());
  const fs::path record = kRoot / "src/formats/wren/attributes.txt";
  const fs::path proposal = fs::path(WRENLITE_BUILD_DIR) / "attributes.txt";
  std::ofstream(proposal) << now;

  INFO(
      "Saved files must still open. If you have only added operators, enum values or last fields, "
      "copy "
      << proposal << " to " << record);
  CHECK((now == text_of(record)));
}

}  // namespace
}  // namespace wrenlite::formats::wren
