// split_model MODEL FOLDER writes each output of a model as a model of its own, to seed the fuzzer.

#include "formats/import.h"
#include "formats/wren/save.h"
#include "test/fuzz/custom_operators.h"

int main(int count, char** arguments) {
  using namespace wrenlite;
  require(count == 3, "usage: split_model MODEL FOLDER");
  fuzz::register_custom_operators();
  const std::string stem = std::filesystem::path(arguments[1]).stem().string();
  const Graph whole = formats::load_model(arguments[1]);
  for (size_t i = 0; i < whole.outputs.size(); ++i) {
    Graph part = whole;
    part.outputs = {whole.outputs[i]};
    formats::wren::save(part, fmt::format("{}/{}_{}.wren", arguments[2], stem, i));
  }
}
