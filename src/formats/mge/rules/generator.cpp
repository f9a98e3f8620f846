// Operators that make ranges, identity matrices and random numbers.

#include "dnn/core/selection.h"
#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"
#include "ops/megengine/dropout.h"
#include "ops/megengine/random_draw.h"

namespace wrenlite::formats::mge {
namespace {

using Distribution = ops::RandomDraw::Distribution;

/// A tensor that exists for its shape: MegEngine leaves the elements unset.
void allocate(Lowering& op) {
  const Variable zero =
      convert(ints(op.builder(), {0}), {plain_type(op.param<fb::Alloc>().type())});
  op.emit({broadcast_to(zero.var, op.sizes(0)), zero.type});
}

void linspace(Lowering& op) {
  const auto number = [&](size_t index) { return cast(op.input(index), DType::f64); };
  const Var gaps = number(2) - (op.param<fb::Linspace>().endpoint() ? 1 : 0);
  const Var step =
      (number(1) - number(0)) / binary(BinaryFunction::max, gaps, scalar_like(gaps, 1));
  op.emit(convert(cast(count_up_to(op.input(2)), DType::f64) * step + number(0), {DType::f32}));
}

/// The shape has one extent if the matrix is square.
void eye(Lowering& op) {
  const auto& p = op.param<fb::Eye>();
  const Var rows = unsqueeze(count_up_to(slice(op.input(0), 0, 0, 1)), {1});
  const Var columns = count_up_to(slice(op.input(0), 0, -1, kToEnd));
  op.emit(
      convert(binary(BinaryFunction::equal, rows + p.diagonal(), columns), {plain_type(p.type())}));
}

template <class Param>
Var draw(const Lowering& op, Distribution distribution, const std::vector<Var>& inputs) {
  return op.add(ops::RandomDraw{distribution, op.param<Param>().seed()}, inputs);
}

template <class Param, Distribution kDistribution>
void draw_for_shape(Lowering& op) {
  Var y = draw<Param>(op, kDistribution, {op.sizes(0)});
  const auto& p = op.param<Param>();
  if constexpr (kDistribution == Distribution::normal) y = y * p.deviation() + p.mean();
  op.emit(convert(y, {plain_type(p.type())}));
}

template <class Param, Distribution kDistribution>
void draw_for_each(Lowering& op) {
  std::vector<Var> parameters = op.inputs(0);
  for (Var& parameter : parameters) parameter = cast(parameter, DType::f32);
  op.emit(convert(draw<Param>(op, kDistribution, parameters), op.type(0)));
}

void shuffle(Lowering& op) {
  const Var order = draw<fb::ShuffleRng>(op, Distribution::permutation, {extents(op.raw(0), 0, 1)});
  op.emit(gather(op.raw(0), order, 0));
  op.emit({order, {DType::i32}});
}

void dropout(Lowering& op) {
  const auto& p = op.param<fb::Dropout>();
  const std::vector<Var> results =
      op.builder().add(ops::Dropout{p.probability(), p.seed()}, {op.input(0)}, 2);
  op.emit(results[0]);
  op.emit({reshape(results[1], {-1}), {DType::u8}});
}

void dropout_backward(Lowering& op) {
  op.emit(op.add(ops::DropoutBackward{op.param<fb::Dropout>().probability()}, op.inputs(0)));
}

constexpr Rule kGeneratorRules[] = {
    {"Alloc", allocate},
    {"BetaRNG", draw_for_each<fb::BetaRng, Distribution::beta>},
    {"Dropout", dropout},
    {"DropoutBackward", dropout_backward},
    {"Eye", eye},
    {"GammaRNG", draw_for_each<fb::GammaRng, Distribution::gamma>},
    {"GaussianRNGV1", draw_for_shape<fb::GaussianRng, Distribution::normal>},
    {"Linspace", linspace},
    {"PermutationRNG", draw_for_shape<fb::PermutationRng, Distribution::permutation>},
    {"PoissonRNG", draw_for_each<fb::PoissonRng, Distribution::poisson>},
    {"ShuffleRNG", shuffle},
    {"UniformRNGV1", draw_for_shape<fb::UniformRng, Distribution::uniform>},
};

}  // namespace

Rules generator_rules() { return selected_rules<"mge", kGeneratorRules>(); }

}  // namespace wrenlite::formats::mge
