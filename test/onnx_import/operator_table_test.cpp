#include <catch2/catch.hpp>
#include <fstream>
#include <sstream>

#include "formats/onnx/rules.h"

namespace wrenlite::formats::onnx {
namespace {

const std::string kPage = WRENLITE_SOURCE_DIR "/docs/onnx.md";

std::string operator_table() {
  std::string table = "| Family | Operators |\n| --- | --- |\n";
  for (const RuleFamily& family : rule_families()) {
    table += fmt::format("| {}", family.title);
    if (!family.domain.empty()) table += fmt::format(" (`{}`)", family.domain);
    for (const Rule& rule : family.rules) {
      table += fmt::format("{}{}", &rule == family.rules.data() ? " | " : ", ", rule.name);
    }
    table += " |\n";
  }
  return table;
}

std::string read_page() {
  std::ostringstream text;
  text << std::ifstream(kPage).rdbuf();
  return text.str();
}

std::string with_current_table(std::string page) {
  const size_t begin = page.find("| Family |");
  REQUIRE(begin != std::string::npos);
  return page.replace(begin, page.find("\n\n", begin) + 1 - begin, operator_table());
}

TEST_CASE("the manual lists the ONNX operators that there are") {
  INFO("To update docs/onnx.md, run: build/bin/test_onnx_import [.write]");
  const bool is_current = read_page() == with_current_table(read_page());
  CHECK(is_current);
}

TEST_CASE("no ONNX operator has two rules") {
  for (const RuleFamily& family : rule_families()) {
    for (const Rule& rule : family.rules) CHECK(find_rule(family.domain, rule.name) == &rule);
  }
}

TEST_CASE("write the table of ONNX operators", "[.write]") {
  const std::string page = with_current_table(read_page());
  REQUIRE((std::ofstream(kPage) << page).flush().good());
}

}  // namespace
}  // namespace wrenlite::formats::onnx
