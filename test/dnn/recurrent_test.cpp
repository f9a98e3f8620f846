#include "dnn/core/recurrent.h"

#include <catch2/catch.hpp>

#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

TEST_CASE("recurrent layers match the reference") {
  for_random_cases(300, [](Random& random) {
    using enum dnn::Cell;
    dnn::RecurrentProblem p{.spec = {.cell = random.pick({rnn, gru, lstm}),
                                     .clip = random.pick({0.0F, 0.5F}),
                                     .reset_after_product = random.one_in(2),
                                     .coupled = random.one_in(3)},
                            .reverse = random.one_in(2),
                            .steps = random.between(1, 5),
                            .batch = random.between(1, 7),
                            .hidden = random.extent(40)};
    const int64_t width = gate_count(p.spec.cell) * p.hidden;
    const Shape state = {p.batch, p.hidden};
    const auto optional = [&](const Tensor& input) { return random.one_in(3) ? Tensor() : input; };
    // Weights this small keep rounding errors from growing from step to step.
    const Tensor weights = random.floats({width, p.hidden}, 1.0F / static_cast<float>(p.hidden));
    if (random.one_in(2)) p.constant_weights = weights;

    const auto output = static_cast<size_t>(random.between(0, 2));
    const TensorType all_states{DType::f32, {p.steps, p.batch, p.hidden}};
    const KernelCase test_case{
        .inputs = {random.floats({p.steps, p.batch, width}), weights,
                   optional(random.floats({width})),
                   optional(random_whole_numbers(random, {DType::i64, {p.batch}}, 0, p.steps)),
                   optional(random.floats(state)), optional(random.floats(state)),
                   optional(random.floats({3 * p.hidden}))},
        .output_extent = (output == 0 ? all_states.shape : state).product(),
        .absolute_error = 16 * kEpsilon,
        .is_for_cpu_only = true};
    check_against_reference(random, test_case, [&](const dnn::Kernels& k, int threads) {
      return only_output(k.recurrent(p, threads), output, all_states.bytes());
    });
  });
}

}  // namespace
}  // namespace wrenlite::test
