// That the passes do their work. That they keep results right is shown on random graphs.

#include <catch2/catch.hpp>
#include <cmath>

#include "dnn/cpu/isa.h"
#include "ops/expr.h"
#include "ops/layers/conv.h"
#include "ops/layers/layer_norm.h"
#include "ops/layers/normalization.h"
#include "ops/shape/depth_to_space.h"
#include "passes/passes.h"
#include "runtime/session.h"
#include "test/support/random.h"

namespace wrenlite::test {
namespace {

using Names = std::vector<std::string>;

class Model {
 public:
  explicit Model(const Shape& shape) : input_(random_.floats(shape)) {}

  Var x() const { return x_; }
  Var weights(const Shape& shape) { return b_.constant(random_.floats(shape)); }
  Var add(const Operator& op, const std::vector<Var>& inputs) { return b_.add(op, inputs); }
  Var pointwise(Var x, int64_t inputs, int64_t outputs) {
    return add(ops::Conv{}, {x, weights({outputs, inputs, 1, 1})});
  }

  /// The operators that compute `y`, without the copies that change a layout.
  Names steps_for(Var y) {
    b_.output("y", y);
    Graph graph = b_.finish();
    passes::optimize_model(graph);
    Session session(std::make_shared<const Graph>(std::move(graph)),
                    {.kernels = &dnn::cpu_kernels()});
    Tensor output;
    const std::vector<TensorView> inputs = {input_.view()};
    session.run(
        inputs, [&](size_t, const TensorType& type) { return (output = Tensor(type)).data(); },
        &recorder);
    return recorder.names;
  }

  struct Recorder : StepObserver {
    Names names;
    std::vector<StepInfo> steps;
    int copies = 0;

    void on_step(const StepInfo& step) override {
      if (step.operator_name == "Copy") return void(++copies);
      names.emplace_back(step.operator_name);
      steps.push_back(step);
    }
  } recorder;

 private:
  Random random_{1};
  Builder b_;
  Tensor input_;
  Var x_ = b_.input("x");
};

TEST_CASE("batch norm, a residual and a spelled-out activation all go into the convolution") {
  Model m({1, 8, 5, 5});
  const Var normal =
      m.add(ops::BatchNorm{}, {m.pointwise(m.x(), 8, 8), m.weights({8}), m.weights({8}),
                               m.weights({8}), m.weights({8}) + 2.0});
  const Var sum = normal + m.x();
  const Var gate =
      binary(BinaryFunction::min, unary(UnaryFunction::relu, sum + 3.0), scalar_like(sum, 6));
  CHECK(m.steps_for(sum * gate / 6.0) == Names{"Conv"});
  CHECK(m.recorder.copies == 2);  // into channels-last and back
}

TEST_CASE("the parts of a concatenation are written in place, and a slice of it is read in place") {
  Model m({1, 8, 5, 5});
  const Var joined = concat({m.pointwise(m.x(), 8, 20), m.pointwise(m.x(), 8, 30)}, 1);
  REQUIRE(m.steps_for(m.pointwise(slice(joined, 1, 2, 10), 8, 8)) ==
          Names{"Conv", "Conv", "Concat", "Conv"});
  const auto address = [](const StepInfo::Operand& operand) {
    return static_cast<const float*>(operand.data);
  };
  const std::vector<StepInfo>& steps = m.recorder.steps;
  CHECK(address(steps[0].outputs[0]) == address(steps[2].outputs[0]));
  CHECK(address(steps[1].outputs[0]) == address(steps[2].outputs[0]) + 20);
  CHECK(address(steps[3].inputs[0]) == address(steps[2].outputs[0]) + 2);
}

TEST_CASE("light convolutions on large images run as one chain") {
  Model m({1, 8, 64, 64});
  const Var filtered =
      m.add(ops::Conv{.groups = 48}, {m.pointwise(m.x(), 8, 48), m.weights({48, 1, 3, 3})});
  CHECK(m.steps_for(m.pointwise(filtered, 48, 8)) == Names{"ConvChain"});
}

TEST_CASE("a channel gate multiplies the next layer's weights, not the image") {
  Model m({1, 8, 16, 16});
  REQUIRE(m.steps_for(m.pointwise(m.x() * reduce(Reduction::mean, m.x(), {2, 3}), 8, 4)) ==
          Names{"Reduce", "Binary", "Conv"});
  CHECK(m.recorder.steps[1].outputs[0].layout.shape == Shape{4, 8, 1, 1});
}

TEST_CASE("group normalisation as PyTorch exports it is one step on a channels-last image") {
  Model m({1, 8, 5, 6});
  const Var grouped = reshape(m.pointwise(m.x(), 8, 12), {1, 3, -1});
  const Var normal = m.add(ops::GroupNorm{}, {grouped, m.weights({3}), m.weights({3})});
  const Var y = reshape(normal, {1, 12, 5, 6}) * m.weights({12, 1, 1}) + m.weights({12, 1, 1});
  CHECK(m.steps_for(m.pointwise(y, 12, 8)) == Names{"Conv", "FusedGroupNorm", "Conv"});
  CHECK(m.recorder.copies == 2);  // into channels-last and back
}

TEST_CASE("spelled-out normalisations of an image's channels or pixels are one step") {
  const bool of_channels = GENERATE(true, false);
  const Dims axes = of_channels ? Dims{1} : Dims{2, 3};
  Model m({1, 8, 5, 6});
  const Var x = m.pointwise(m.x(), 8, 12);
  const Var centred = x - reduce(Reduction::mean, x, axes);
  const Var deviation =
      unary(UnaryFunction::sqrt, reduce(Reduction::mean, centred * centred, axes) + 1e-5);
  const Var y = centred / deviation * m.weights({12, 1, 1}) + m.weights({12, 1, 1});
  CHECK(m.steps_for(m.pointwise(y, 12, 8)) ==
        Names{"Conv", of_channels ? "NormalizeChannels" : "FusedGroupNorm", "Conv"});
  CHECK(m.recorder.copies == 2);
}

TEST_CASE("a pixel shuffle between convolutions is one copy, and its activation no step") {
  Model m({1, 8, 5, 6});
  const Var shuffled = m.add(ops::DepthToSpace{2, true}, {m.pointwise(m.x(), 8, 64)});
  CHECK(m.steps_for(m.pointwise(unary(UnaryFunction::relu, shuffled), 16, 8)) ==
        Names{"Conv", "Conv"});
  CHECK(m.recorder.copies == 3);
}

TEST_CASE("a spelled-out transformer block becomes a few steps, on the rows that are read") {
  Model m({1, 9, 16});
  const Var centred = m.x() - reduce(Reduction::mean, m.x(), {-1});
  const Var deviation =
      unary(UnaryFunction::sqrt, reduce(Reduction::mean, centred * centred, {-1}) + 1e-5);
  const Var normal = centred / deviation * m.weights({16}) + m.weights({16});
  const Var scores = matmul(normal, transpose(normal, {0, 2, 1})) / 4.0;
  const Var powers = unary(UnaryFunction::exp, scores - reduce(Reduction::max, scores, {-1}));
  const Var mixed = matmul(powers / reduce(Reduction::sum, powers, {-1}), normal);
  const Var hidden = matmul(mixed, m.weights({16, 32})) + m.weights({32});
  const Var gelu = hidden * (unary(UnaryFunction::erf, hidden / std::sqrt(2.0)) + 1.0) * 0.5;

  REQUIRE(m.steps_for(slice(gelu, 1, 0, 1)) == Names{"Normalize", "FusedAttention", "MatMul"});
  CHECK(m.recorder.steps[2].outputs[0].layout.shape == Shape{1, 1, 32});
}

TEST_CASE("queries, keys and values are one product") {
  Model m({1, 9, 16});
  const auto project = [&] { return matmul(m.x(), m.weights({16, 8})) + m.weights({8}); };
  const Var shares = softmax(matmul(project(), transpose(project(), {0, 2, 1})), -1);
  CHECK(m.steps_for(matmul(shares, project())) == Names{"MatMul", "FusedAttention"});
}

TEST_CASE("trained layers keep their shortcuts before a comparison, a divisor or a cast") {
  Model m({1, 32, 24, 24});
  const auto layer = [&](Var x) {
    const Var y = m.add(ops::Conv{}, {x, m.weights({32, 32, 3, 3})}) / m.weights({32, 1, 1});
    return y / unary(UnaryFunction::sqrt, reduce(Reduction::mean, y * y, {-1}) + 1e-5);
  };
  REQUIRE(m.steps_for(cast(layer(layer(m.x())), DType::i32)) ==
          Names{"Conv", "Normalize", "Conv", "Normalize", "Cast"});
  if (dnn::cpu_kernels().name() == "reference") return;
  CHECK(m.recorder.steps[0].algorithm.starts_with("winograd"));
  CHECK(m.recorder.steps[2].algorithm.starts_with("winograd"));
}

TEST_CASE("element-wise operators in a row are one pass") {
  Model m({4, 8});
  CHECK(m.steps_for(unary(UnaryFunction::tanh, 1.0 - m.x() * m.weights({8})) + m.x()) ==
        Names{"ElementwiseChain"});
}

}  // namespace
}  // namespace wrenlite::test
