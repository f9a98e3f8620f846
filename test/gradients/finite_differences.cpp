#include "test/gradients/finite_differences.h"

#include <catch2/catch.hpp>
#include <numeric>

#include "passes/differentiate.h"
#include "test/support/random.h"

namespace wrenlite::test {
namespace {

// The difference's error is about step^2 from the curvature, plus 1e-7 / step from each rounding.
constexpr float kStep = 1.F / 512;
constexpr double kTolerance = 2e-3;

Tensor spread(const Operand& operand, Random& random) {
  Tensor tensor({DType::f32, operand.shape});
  const std::span<float> elements = tensor.elements<float>();
  for (size_t i = 0; i < elements.size(); ++i) {
    elements[i] = std::lerp(operand.low, operand.high, (i + 0.5F) / elements.size());
    std::swap(elements[i], elements[random.between(0, i)]);
  }
  return tensor;
}

}  // namespace

void check_gradients(const std::vector<Operand>& operands,
                     const std::function<Var(Inputs)>& function) {
  Random random(1);
  Builder builder;
  std::vector<std::string> names;
  std::vector<Var> variables;
  std::vector<Tensor> inputs;
  for (const Operand& operand : operands) {
    variables.push_back(builder.input(names.emplace_back(fmt::format("x{}", names.size()))));
    inputs.push_back(spread(operand, random));
  }
  builder.output("y", function(variables));
  Session backward = session_of(passes::differentiate(builder.graph(), "y", names));
  Session forward = session_of(builder);

  const Tensor weights = random.floats(forward.run(inputs)[0].shape());
  const auto loss = [&] {
    const Floats y = floats(forward.run(inputs)[0]);
    return std::inner_product(y.begin(), y.end(), weights.elements<float>().begin(), 0.0);
  };
  std::vector<Tensor> arguments = inputs;
  arguments.push_back(weights);
  const std::vector<Tensor> found = backward.run(arguments);

  for (size_t input = 0; input < inputs.size(); ++input) {
    const Tensor& gradient = found[1 + input];
    REQUIRE(gradient.type() == inputs[input].type());
    for (size_t index = 0; float& element : inputs[input].elements<float>()) {
      const float original = element;
      element = original + kStep;
      const double above = loss();
      element = original - kStep;
      const double slope = (above - loss()) / (2 * kStep);
      element = original;
      CAPTURE(input, index);
      REQUIRE(gradient.elements<float>()[index++] ==
              Approx(slope).epsilon(kTolerance).margin(kTolerance));
    }
  }
}

}  // namespace wrenlite::test
