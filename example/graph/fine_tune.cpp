// Retrains a classifier's last layer on the device, for a new job: to tell how many quarter turns
// a picture has been given. The batches are turned and shifted copies of one square picture.
//
//     example_fine_tune example/classifier/fashion.onnx example/classifier/sample.png

#include <cstdio>
#include <random>
#include <utility>

#include "picture.h"
#include "wrenlite/graph.h"

using namespace wrenlite;

constexpr int64_t kBatch = 32;
constexpr int kSteps = 60;
constexpr double kLearningRate = 0.02;

struct Batch {
  Tensor pictures;
  Tensor classes;
};

Batch make_batch(const Tensor& picture, std::mt19937& random) {
  const int64_t side = picture.shape().back();
  Batch batch{Tensor({DType::f32, {kBatch, 1, side, side}}), Tensor({DType::i64, {kBatch, 1}})};
  float* pixel = batch.pictures.elements<float>().data();
  for (int64_t& turns : batch.classes.elements<int64_t>()) {
    turns = random() % 4;
    const int64_t down = side - 2 + random() % 5;
    const int64_t right = side - 2 + random() % 5;
    for (int64_t i = 0; i < side * side; ++i) {
      int64_t row = (i / side + down) % side;
      int64_t column = (i % side + right) % side;
      for (int turn = 0; turn < turns; ++turn) row = std::exchange(column, side - 1 - row);
      *pixel++ = picture.elements<float>()[row * side + column];
    }
  }
  return batch;
}

int main(int argc, char** argv) try {
  require(argc == 3, "usage: example_fine_tune MODEL PICTURE.png");
  const Tensor picture = read_grey_picture(argv[2]);
  require(picture.shape()[2] == picture.shape()[3], "the picture must be square");

  // The last layer's weights become inputs, and their next values outputs: one step of descent.
  Editor editor(load_model(argv[1]));
  Tensor weight = editor.make_input("0.8.weight");
  Tensor bias = editor.make_input("0.8.bias");
  const Var classes = editor.input("classes");
  const Var logits = editor.find("/0/0.8/Gemm_output_0");
  const Var loss = -mean(editor.add(ops::GatherElements{1}, {log_softmax(logits, 1), classes}));
  const std::vector<Var> trained = {editor.find("0.8.weight"), editor.find("0.8.bias")};
  const std::vector<Var> slopes = gradients(loss, trained);
  editor.remove_outputs();
  editor.output("loss", loss);
  editor.output("next weight", trained[0] - kLearningRate * slopes[0]);
  editor.output("next bias", trained[1] - kLearningRate * slopes[1]);
  Session trainer = make_session(editor.finish());

  std::mt19937 random(1);
  for (int step = 0; step <= kSteps; ++step) {
    const Batch batch = make_batch(picture, random);
    const std::vector<Tensor> outputs = trainer.run({batch.pictures, weight, bias, batch.classes});
    if (step % 10 == 0) std::printf("step %2d: loss %.3f\n", step, outputs[0].to_double());
    weight = outputs[1];
    bias = outputs[2];
  }
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
