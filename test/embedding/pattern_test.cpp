#include "quantize/pattern.h"

#include <fnmatch.h>

#include <catch2/catch.hpp>
#include <random>

namespace wrenlite::quantize {
namespace {

TEST_CASE("a pattern of layers matches what fnmatch does") {
  const std::vector<std::string> items = {"a",     "b",     "/",     "1",    "*",           "*",
                                          "?",     "\\*",   "]",     "[ab]", "[!a]",        "[^/]",
                                          "[0-9]", "[]a-]", "[\\]]", "[*]",  "[[:digit:]b]"};
  const std::string letters = "ab/1*]-";
  std::mt19937 random(1);
  int matches = 0;
  for (int round = 0; round < 50'000; ++round) {
    std::string pattern;
    std::string name;
    for (auto count = random() % 6; count > 0; --count) pattern += items[random() % items.size()];
    for (auto count = random() % 6; count > 0; --count) name += letters[random() % letters.size()];
    const bool expected = fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    if (matches_pattern(pattern, name) != expected) FAIL(pattern << " and " << name);
    matches += expected ? 1 : 0;
  }
  CHECK(matches > 1000);
  CHECK(matches_pattern("layer[0*", "layer[0]"));
}

}  // namespace
}  // namespace wrenlite::quantize
