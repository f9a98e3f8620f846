// Draws which pixels a classifier's verdict depends on: the size of the gradient of the winning
// class's log-probability.
//
//     example_saliency example/classifier/fashion.onnx example/classifier/sample.png

#include <cstdio>

#include "picture.h"
#include "wrenlite/graph.h"

using namespace wrenlite;

/// Replaces the outputs with the winning class and the saliency, from 0 to 1.
Graph add_saliency(Graph classifier) {
  Editor editor(std::move(classifier));
  const Var probabilities = editor.find("probabilities");
  const auto [best, winner] = top_k(probabilities, 1);
  const Var strength = abs(gradients(log(best), {editor.find("picture")})[0]);

  editor.remove_outputs();
  editor.output("class", winner);
  editor.output("saliency", strength / reduce(Reduction::max, strength, {}));
  return editor.finish();
}

/// Two characters to a pixel, so that it looks square.
void draw_row(const Tensor& image, int64_t row) {
  const int64_t width = image.shape().back();
  for (const float shade : image.elements<float>().subspan(row * width, width)) {
    const char mark = " .:-=+*#%@"[shade > 0 ? static_cast<int>(shade * 9.99F) : 0];
    std::printf("%c%c", mark, mark);
  }
}

int main(int argc, char** argv) try {
  require(argc == 3, "usage: example_saliency MODEL PICTURE.png");
  const Tensor picture = read_grey_picture(argv[2]);
  const std::vector<Tensor> outputs =
      make_session(add_saliency(load_model(argv[1]))).run({picture});

  std::printf("Class %d. The picture, and its saliency:\n", static_cast<int>(outputs[0].to_int()));
  for (int64_t row = 0; row < picture.shape()[2]; ++row) {
    draw_row(picture, row);
    std::printf("|");
    draw_row(outputs[1], row);
    std::printf("|\n");
  }
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
