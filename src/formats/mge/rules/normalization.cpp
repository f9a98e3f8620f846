#include "ops/layers/normalization.h"

#include "dnn/core/selection.h"
#include "formats/mge/image_format.h"
#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"
#include "ops/layers/layer_norm.h"
#include "ops/reduction/reduce_to_shape.h"

namespace wrenlite::formats::mge {
namespace {

/// The mean and the inverse deviation that follow the result of each normalisation.
constexpr size_t kSavedStatistics = 2;

Var standardize(Var centred, Var variance, double epsilon) {
  return centred / unary(UnaryFunction::sqrt, variance + epsilon);
}

/// Before the result come the saved statistics, a reserve since MegEngine 1.7, and the running
/// statistics if they are updated. Releases before 1.0 always numbered those, if they had them.
size_t batch_norm_output_count(const Lowering& op, bool is_training) {
  if (!op.stored().output_names.empty()) return op.stored().output_names.size();
  const size_t running_statistics =
      op.has_input(3) && (is_training || op.graph().predates_1_0()) ? 2 : 0;
  return running_statistics + kSavedStatistics + (op.graph().predates_1_7() ? 0 : 1) + 1;
}

void batch_norm(Lowering& op) {
  constexpr uint32_t kPerChannel = 2;
  const auto& p = op.param<fb::BatchNorm>();
  const bool is_training = p.inference() == 0;
  op.skip_outputs(batch_norm_output_count(op, is_training) - 1);
  if (!is_training && p.parameter_layout() == kPerChannel) {
    return op.emit(op.add(ops::BatchNorm{static_cast<float>(p.epsilon())}, op.inputs(0)));
  }
  const auto input = [&](size_t index) { return cast(op.input(index), DType::f32); };
  const auto mean = [&](Var values) {
    return op.add(ops::ReduceToShape{Reduction::mean}, {values, shape_of(op.input(1))});
  };
  const Var x = input(0);
  const Var centred = x - (is_training ? mean(x) : input(3));
  const Var variance = is_training ? mean(centred * centred) : input(4);
  const Var y = standardize(centred, variance, p.epsilon()) * input(1) + input(2);
  op.emit(cast(y, op.type(0).dtype));
}

std::vector<Var> norm_inputs(const Lowering& op, bool affine) {
  if (!affine) return {op.input(0)};
  return {op.input(0), op.input(1), op.input(2)};
}

void layer_norm(Lowering& op) {
  const auto& p = op.param<fb::LayerNorm>();
  require(p.axes() >= 1 && p.axes() <= kMaxRank, "cannot normalise {} axes", p.axes());
  op.emit(op.add(ops::LayerNorm{-static_cast<int64_t>(p.axes()), p.epsilon()},
                 norm_inputs(op, p.affine())));
  op.skip_outputs(kSavedStatistics);
}

template <bool kPerChannel>
void group_norm(Lowering& op) {
  const auto& p = op.param<fb::GroupNorm>();
  require_nchw(p.format());
  require(kPerChannel || p.groups() > 0, "there must be at least one group");
  const ops::GroupNorm norm{kPerChannel ? 0 : p.groups(), p.epsilon()};
  op.emit(op.add(norm, norm_inputs(op, p.affine())));
  op.skip_outputs(kSavedStatistics);
}

void general_norm(Lowering& op) {
  const auto& p = op.param<fb::GeneralNorm>();
  require(p.first_axis() < p.end_axis() && p.end_axis() <= kMaxRank,
          "cannot normalise the axes from {} up to {}", p.first_axis(), p.end_axis());
  const auto first = static_cast<int>(p.first_axis());
  const auto last = static_cast<int>(p.end_axis());
  const Dims axes = Dims::iota(last).slice(first, last);
  const Var x = cast(op.input(0), DType::f32);
  const Var centred = x - reduce(Reduction::mean, x, axes);
  Var y = standardize(centred, reduce(Reduction::mean, centred * centred, axes), p.epsilon());
  if (p.affine()) {
    const Var shape = concat({extents(x, first, last), extents(x, last, kToEnd) * 0 + 1}, 0);
    y = y * cast(reshape(op.input(1), shape), DType::f32);
    y = y + cast(reshape(op.input(2), shape), DType::f32);
  }
  op.emit(cast(y, op.type(0).dtype));
  op.skip_outputs(kSavedStatistics);
}

/// MegEngine's alpha multiplies the sum of the squares, not their mean.
void local_response_norm(Lowering& op) {
  const auto& p = op.param<fb::Lrn>();
  op.emit(op.add(ops::LocalResponseNorm{p.size(), p.alpha() * p.size(), p.beta(), p.k()},
                 {op.input(0)}));
}

void softmax_along_axis(Lowering& op) {
  op.emit(softmax(op.input(0), op.param<fb::Softmax>().axis()));
}

constexpr Rule kNormalizationRules[] = {
    {"BatchNormV1", batch_norm},      {"GeneralNorm", general_norm},
    {"GroupNorm", group_norm<false>}, {"InstanceNorm", group_norm<true>},
    {"LRN", local_response_norm},     {"LayerNorm", layer_norm},
    {"Softmax", softmax_along_axis},
};

}  // namespace

Rules normalization_rules() { return selected_rules<"mge", kNormalizationRules>(); }

}  // namespace wrenlite::formats::mge
