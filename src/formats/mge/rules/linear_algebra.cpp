#include "formats/mge/operator_table.h"
#include "ops/matmul.h"

namespace wrenlite::formats::mge {
namespace {

void matrix_product(Lowering& op) {
  const auto& p = op.param<fb::MatrixMul>();
  if (p.format() != fb::MatrixFormat::plain) {
    refuse("the layout", p.format(), EnumNameMatrixFormat(p.format()));
  }
  const ElementType type = op.output_type(product_type(op.type(0), op.type(1)));
  const auto factor = [&](size_t index) {
    return op.type(index).quantization ? op.real(index) : cast(op.raw(index), type.dtype);
  };
  const Var a = factor(0);
  op.emit(convert(op.add(ops::MatMul{p.transpose_a(), p.transpose_b()}, {a, factor(1)}), type));
}

void dot(Lowering& op) { op.emit(reduce(Reduction::sum, op.input(0) * op.input(1), {})); }

constexpr Rule kRules[] = {
    {"BatchedMatrixMulV2", matrix_product},
    {"Dot", dot},
    {"MatrixMulV2", matrix_product},
};

}  // namespace

Rules linear_algebra_rules() { return kRules; }

}  // namespace wrenlite::formats::mge
