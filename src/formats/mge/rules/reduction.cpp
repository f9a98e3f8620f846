// Operators that sum, rank or select along an axis.

#include "dnn/core/selection.h"
#include "formats/mge/operator_table.h"
#include "ops/indexing/nonzero.h"
#include "ops/megengine/check_non_finite.h"
#include "ops/megengine/cond_take.h"
#include "ops/reduction/cumsum.h"
#include "ops/reduction/ranking.h"
#include "ops/reduction/reduce_to_shape.h"

namespace wrenlite::formats::mge {
namespace {

Reduction reduction_of(fb::ReduceMode mode) {
  switch (mode) {
    case fb::ReduceMode::sum:
    case fb::ReduceMode::sum_of_squares: return Reduction::sum;
    case fb::ReduceMode::product: return Reduction::product;
    case fb::ReduceMode::min: return Reduction::min;
    case fb::ReduceMode::max: return Reduction::max;
    case fb::ReduceMode::mean: return Reduction::mean;
  }
  refuse("the mode", mode);
}

ElementType reduced_type(fb::ReduceType asked, const ElementType& input) {
  switch (asked) {
    case fb::ReduceType::as_input: return input;
    case fb::ReduceType::float32: return {DType::f32};
    case fb::ReduceType::obsolete:
    case fb::ReduceType::float16: return {DType::f16};
    case fb::ReduceType::from_quint8:
    case fb::ReduceType::from_qint8:
      return {DType::i32, Quantization{input.quantization.value_or(Quantization()).scale}};
  }
  refuse("the result type", asked);
}

void reduce_axes(Lowering& op) {
  const auto& p = op.param<fb::Reduce>();
  const Reduction reduction = reduction_of(p.mode());
  const ElementType type = reduced_type(p.type(), op.type(0));
  Var x = op.real(0);
  if (is_float(type.dtype)) x = cast(x, DType::f32);
  if (p.mode() == fb::ReduceMode::sum_of_squares) x = x * x;
  const Var y = op.has_input(1) ? op.add(ops::ReduceToShape{reduction}, {x, op.sizes(1)})
                                : reduce(reduction, x, {p.axis()});
  op.emit(convert(y, type));
}

Variable as_indices(Var indices) { return {cast(indices, DType::i32), {DType::i32}}; }

void emit_values_and_indices(Lowering& op, const Operator& selection,
                             const std::vector<Var>& inputs) {
  const std::vector<Var> results = op.builder().add(selection, inputs, 2);
  op.emit(results[0]);
  op.emit(as_indices(results[1]));
}

/// MegEngine compares all types as float32.
template <bool kLargest>
void index_of_extreme(Lowering& op) {
  const ops::ArgExtreme extreme{
      .axis = op.param<fb::Axis>().axis(), .largest = kLargest, .last_of_nans = true};
  op.emit(as_indices(op.add(extreme, {cast(op.raw(0), DType::f32)})));
}

void argsort(Lowering& op) {
  const ops::Argsort sort{.descending = op.param<fb::Argsort>().descending() != 0};
  emit_values_and_indices(op, sort, {op.raw(0)});
}

void top_k(Lowering& op) {
  const fb::TopKMode mode = op.param<fb::TopK>().mode();
  if (mode > fb::TopKMode::MAX) refuse("the mode", mode);
  const std::vector<Var> inputs = {op.raw(0), op.input(1)};
  if (mode == fb::TopKMode::kth_only) return op.emit(op.add(ops::SignedTopK{true}, inputs));
  emit_values_and_indices(op, ops::SignedTopK{}, inputs);
}

void cond_take(Lowering& op) {
  const auto& p = op.param<fb::CondTake>();
  if (p.comparison() > fb::Comparison::MAX) refuse("the mode", p.comparison());
  const ops::CondTake take{static_cast<ops::Comparison>(p.comparison()), p.value(), p.epsilon()};
  emit_values_and_indices(op, take, {op.raw(0), op.input(1)});
}

void cumsum(Lowering& op) {
  const auto& p = op.param<fb::Cumsum>();
  const Var axis = ints(op.builder(), {p.axis()});
  op.emit(op.add(ops::CumSum{p.exclusive(), p.reverse()}, {op.input(0), axis}));
}

/// Version 1 files that 1.7 and releases from 1.13.2 on wrote number only the flag.
void check_non_finite(Lowering& op) {
  constexpr uint32_t kFlagOnlySince = 101302;
  const bool has_scale = op.stored().param_tag == fb::Param::CheckNonFinite;
  const size_t named = op.stored().output_names.size();
  const bool flag_only =
      named > 0 ? named == 1 : !has_scale || op.graph().writer_version >= kFlagOnlySince;
  const ops::CheckNonFinite check{has_scale ? op.param<fb::CheckNonFinite>().scale() : 1};
  const std::vector<Var> results = op.builder().add(check, op.inputs(0), op.input_count() + 1);
  // MegEngine types these as float32 whatever the inputs are, so a float16 dump has no cast back.
  for (size_t i = 0; i < op.input_count() && !flag_only; ++i)
    op.emit(convert(results[i], {DType::f32}));
  op.emit({results.back(), {DType::i32}});
}

constexpr Rule kReductionRules[] = {
    {"Argmax", index_of_extreme<true>},
    {"Argmin", index_of_extreme<false>},
    {"Argsort", argsort},
    {"ArgsortBackward",
     [](Lowering& op) { op.emit(op.add(ops::ArgsortBackward{}, op.inputs(0))); }},
    {"CheckNonFinite", check_non_finite},
    {"CondTake", cond_take},
    {"CumsumV1", cumsum},
    {"NonZero", [](Lowering& op) { op.emit(as_indices(op.add(ops::NonZero{}, {op.input(0)}))); }},
    {"ReduceV2", reduce_axes},
    {"TopK", top_k},
};

}  // namespace

Rules reduction_rules() { return selected_rules<"mge", kReductionRules>(); }

}  // namespace wrenlite::formats::mge
