// Writes a small recurrent network by hand, saves it, and runs the saved file on two sequences.
//
//     example_rnn rnn.wren

#include <cstdio>

#include "wrenlite/graph.h"

using namespace wrenlite;

/// h = tanh(x * 0.5 + h * turn) for each row x. Gives every h, and the step of the highest h[0].
Graph make_rnn() {
  Builder b;
  const Var sequence = b.input("sequence", {DType::f32, Shape{-1, 2}});

  LoopBuilder loop(b);
  loop.limit(extent(sequence, 0));
  const Var x = gather(loop.fixed(sequence), loop.counter(), 0);
  const Var h = loop.state(b.constant(Tensor::of<float>({2}, {0, 0})));
  const Var turn = loop.body().constant(Tensor::of<float>({2, 2}, {0, 1, -1, 0}));
  const Var next = tanh(x * 0.5 + matmul(h, turn));
  loop.assign(h, next);
  loop.record(next, Record::all);
  const Var history = loop.finish().records[0];

  b.output("history", history);
  b.output("peak", argmax(slice(history, 1, 0, 1), 0));
  return b.finish();
}

int main(int argc, char** argv) try {
  require(argc == 2, "usage: example_rnn MODEL_TO_WRITE.wren");
  save(make_rnn(), argv[1]);

  Session session = make_session(load_model(argv[1]));
  for (const Tensor& sequence :
       {Tensor::of<float>({2, 2}, {1, 0, 0, 1}), Tensor::of<float>({3, 2}, {0, -1, 1, 0, 0, 1})}) {
    const std::vector<Tensor> outputs = session.run({sequence});
    for (const float h : outputs[0].elements<float>()) std::printf("%.4f ", h);
    std::printf("peaks at step %d\n", static_cast<int>(outputs[1].to_int()));
  }
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
