// Inputs, constants, and operators that only pass a value on.

#include "dnn/core/selection.h"
#include "formats/mge/operator_table.h"
#include "ops/megengine/assert_within.h"

namespace wrenlite::formats::mge {
namespace {

void graph_input(Lowering& op) {
  require(op.stored().tensors.size() == 1, "it does not describe one tensor");
  const StoredTensor& tensor = op.stored().tensors[0];
  const ElementType type = element_type(tensor.type);
  Declaration declared{type.dtype};
  if (tensor.shape.rank() > 0) declared.shape = tensor.shape;
  const std::string_view name = tensor.name.empty() ? op.stored().name : tensor.name;
  op.emit({op.builder().input(std::string(name), declared), type});
}

void constants(Lowering& op) {
  require(!op.stored().tensors.empty(), "its value is missing");
  for (const StoredTensor& tensor : op.stored().tensors) {
    const Tensor value = read_value(tensor, op.options());
    op.emit({op.builder().constant(value), element_type(tensor.type)});
  }
}

void identity(Lowering& op) { op.emit(op.variable(0)); }

/// The largest difference, which is relative where both values are above 1.
Var largest_error(Var expected, Var actual) {
  const auto magnitude = [](Var x) { return unary(UnaryFunction::abs, x); };
  const Var smaller = binary(BinaryFunction::min, magnitude(expected), magnitude(actual));
  const Var unit = binary(BinaryFunction::max, smaller, scalar_like(smaller, 1));
  return reduce(Reduction::max, magnitude(expected - actual) / unit, {});
}

void assert_equal(Lowering& op) {
  const auto as_float = [&](size_t index) { return cast(op.real(index), DType::f32); };
  const Var error = op.has_input(2) ? as_float(2) : largest_error(as_float(0), as_float(1));
  op.emit(op.add(ops::AssertWithin{op.param<fb::AssertEqual>().max_error()}, {op.raw(0), error}));
}

constexpr Rule kSourceRules[] = {
    {"AssertEqual", assert_equal},
    {"Copy", identity},
    {"Host2DeviceCopy", graph_input},
    {"Identity", identity},
    {"ImmutableTensor", constants},
    {"MarkDynamicVar", identity},
    {"MarkNoBroadcastElemwise", identity},
    {"MultipleDeviceTensorHolder", constants},
    {"MultipleDeviceTensorWithFormatHolder", constants},
    {"SharedDeviceTensor", constants},
    {"SharedDeviceTensorWithFormat", constants},
    {"VolatileSharedDeviceTensor", constants},
};

}  // namespace

Rules source_rules() { return selected_rules<"mge", kSourceRules>(); }

}  // namespace wrenlite::formats::mge
