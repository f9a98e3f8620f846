#include "ops/normalization.h"

#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"
#include "ops/pool.h"
#include "ops/reduce_to_shape.h"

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
  const size_t running_statistics = is_training && op.has_input(3) ? 2 : 0;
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

void layer_norm(Lowering& op) {
  const auto& p = op.param<fb::LayerNorm>();
  require(p.axes() >= 1 && p.axes() <= kMaxRank, "cannot normalise {} axes", p.axes());
  std::vector<Var> inputs = {op.input(0)};
  if (p.affine()) inputs = {op.input(0), op.input(1), op.input(2)};
  op.emit(op.add(ops::Normalize{-static_cast<int64_t>(p.axes()), p.epsilon()}, inputs));
  op.skip_outputs(kSavedStatistics);
}

/// Applies the weight and the bias, if there are any, to the axes [first, last).
void finish_norm(Lowering& op, Var y, bool affine, int64_t first, int64_t last) {
  if (affine) {
    const Var shape = concat({extents(y, first, last), extents(y, last, kToEnd) * 0 + 1}, 0);
    y = y * cast_like(reshape(op.input(1), shape), y);
    y = y + cast_like(reshape(op.input(2), shape), y);
  }
  op.emit(y);
  op.skip_outputs(kSavedStatistics);
}

void normalize_groups(Lowering& op, Var groups) {
  const auto& p = op.param<fb::GroupNorm>();
  if (p.format() != fb::Format::NCHW) refuse("the layout", p.format(), EnumNameFormat(p.format()));
  const Var x = op.input(0);
  const Var length = reduce(Reduction::product, extents(x, 1, kToEnd), {}) / groups;
  const Var rows = reshape(x, concat({extent(x, 0), groups, length}, 0));
  const Var y = reshape(op.add(ops::Normalize{-1, p.epsilon()}, {rows}), shape_of(x));
  finish_norm(op, y, p.affine(), 1, 2);
}

void group_norm(Lowering& op) {
  normalize_groups(op, ints(op.builder(), {op.param<fb::GroupNorm>().groups()}));
}

void instance_norm(Lowering& op) { normalize_groups(op, extent(op.input(0), 1)); }

void general_norm(Lowering& op) {
  const auto& p = op.param<fb::GeneralNorm>();
  require(p.first_axis() < p.end_axis() && p.end_axis() <= kMaxRank,
          "cannot normalise the axes from {} up to {}", p.first_axis(), p.end_axis());
  const auto first = static_cast<int>(p.first_axis());
  const auto last = static_cast<int>(p.end_axis());
  const Dims axes = Dims::iota(last).slice(first, last);
  const Var x = cast(op.input(0), DType::f32);
  const Var centred = x - reduce(Reduction::mean, x, axes);
  const Var y = standardize(centred, reduce(Reduction::mean, centred * centred, axes), p.epsilon());
  finish_norm(op, cast(y, op.type(0).dtype), p.affine(), first, last);
}

/// The sum over neighbouring channels is a pooling, once the channels are a spatial axis. Unlike
/// ONNX's, alpha is not divided by the size.
void local_response_norm(Lowering& op) {
  const auto& p = op.param<fb::Lrn>();
  const Var x = op.input(0);
  const Dims pads{p.size() / 2, 0, 0};
  const ops::Pool pool{dnn::PoolMode::average_with_padding, {p.size(), 1, 1}, {{}, {}, pads, pads}};
  const Var mean_square = squeeze(op.add(pool, {unsqueeze(x * x, {1})}), {1});
  const Var base = mean_square * (double{p.alpha()} * p.size()) + p.k();
  op.emit(x * binary(BinaryFunction::pow, base, scalar_like(x, -p.beta())));
}

void softmax_along_axis(Lowering& op) {
  op.emit(softmax(op.input(0), op.param<fb::Softmax>().axis()));
}

constexpr Rule kRules[] = {
    {"BatchNormV1", batch_norm},     {"GeneralNorm", general_norm}, {"GroupNorm", group_norm},
    {"InstanceNorm", instance_norm}, {"LRN", local_response_norm},  {"LayerNorm", layer_norm},
    {"Softmax", softmax_along_axis},
};

}  // namespace

Rules normalization_rules() { return kRules; }

}  // namespace wrenlite::formats::mge
