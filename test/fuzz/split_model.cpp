// split_model MODEL FOLDER writes each output of a model as a model of its own, to seed the fuzzer.

#include "formats/import.h"
#include "formats/wren/save.h"

int main(int count, char** arguments) {
  using namespace wrenlite;
  require(count == 3, "usage: split_model MODEL FOLDER");
  const Graph whole = formats::load_model(arguments[1]);
  for (size_t i = 0; i < whole.outputs.size(); ++i) {
    Graph part = whole;
    part.outputs = {whole.outputs[i]};
    formats::wren::save(part, fmt::format("{}/output_{}.wren", arguments[2], i));
  }
}
