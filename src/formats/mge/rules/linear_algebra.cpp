#include "ops/megengine/linear_algebra.h"
#include "dnn/core/selection.h"
#include "formats/mge/operator_table.h"
#include "ops/layers/matmul.h"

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

void inverse(Lowering& op) {
  require(is_float(op.type(0).dtype), "expected floats, got {}", op.type(0).dtype);
  op.emit(convert(op.add(ops::MatrixInverse{}, {cast(op.input(0), DType::f32)}), op.type(0)));
}

void svd(Lowering& op) {
  const auto& p = op.param<fb::Svd>();
  require_supported(!p.full_matrices() || !p.compute_uv(), "full matrices are not supported");
  const std::vector<Var> factors = op.builder().add(ops::Svd{}, {op.input(0)}, 3);
  if (!p.compute_uv()) return op.emit(factors[1]);
  for (const Var factor : factors) op.emit(factor);
}

void cross(Lowering& op) {
  const auto& p = op.param<fb::Cross>();
  op.emit(op.add(ops::CrossProduct{p.axis_a(), p.axis_b(), p.axis_result()}, op.inputs(0)));
}

void diagonal(Lowering& op) {
  op.emit(op.add(ops::Diagonal{op.param<fb::Diag>().diagonal()}, {op.input(0)}));
}

constexpr Rule kLinearAlgebraRules[] = {
    {"BatchedMatrixMulV2", matrix_product},
    {"Cross", cross},
    {"Diag", diagonal},
    {"Dot", dot},
    {"MatrixInverse", inverse},
    {"MatrixMulV2", matrix_product},
    {"SVD", svd},
};

}  // namespace

Rules linear_algebra_rules() { return selected_rules<"mge", kLinearAlgebraRules>(); }

}  // namespace wrenlite::formats::mge
