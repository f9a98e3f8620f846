#include <utility>

#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/layers/deform_conv.h"
#include "ops/layers/einsum.h"
#include "ops/layers/matmul.h"
#include "ops/layers/unpool.h"
#include "ops/shape/view.h"

namespace wrenlite::formats::onnx {
namespace {

void conv_transpose(NodeReader& n) {
  const ops::Conv conv = read_conv(n, n.input(1));
  n.becomes(ops::ConvTranspose{.window = conv.window,
                               .groups = conv.groups,
                               .output_padding = n.dims("output_padding"),
                               .output_extents = n.dims("output_shape")},
            3);
}

void deform_conv(NodeReader& n) {
  const ops::Conv conv = read_conv(n, n.input(1));
  n.becomes(ops::DeformConv{conv.window, conv.groups, n.integer("offset_group", 1)}, 5);
}

void max_pool(NodeReader& n) {
  const ops::Pool pool = read_pool(n, dnn::PoolMode::max);
  const ops::MaxPoolIndices indices{pool.kernel, pool.window, pool.ceil_mode,
                                    n.flag("storage_order")};
  n.gives(n.builder().add(pool, {n.input(0)}));
  if (n.wants_output(1)) n.gives(n.builder().add(indices, {n.input(0)}));
}

/// The p-norm of each window, given how to sum over windows.
void norm_pool(NodeReader& n, FunctionRef<Var(Var)> sum) {
  const Var x = to_float(n.input(0));
  const double p = n.integer("p", 2);
  const Var powers = binary(BinaryFunction::pow, unary(UnaryFunction::abs, x), scalar_like(x, p));
  n.gives(cast_like(binary(BinaryFunction::pow, sum(powers), scalar_like(x, 1 / p)), n.input(0)));
}

void lp_pool(NodeReader& n) {
  const ops::Pool pool = read_pool(n, dnn::PoolMode::average_with_padding);
  // An average leaves out what overhangs the padding. So that it always divides by the whole
  // window, there is more padding, and the windows that this adds are cut off.
  ops::Pool padded = pool;
  if (pool.window.auto_pad == ops::AutoPad::none && std::exchange(padded.ceil_mode, false)) {
    const int rank = pool.kernel.rank();
    padded.window.pads_end = pool.kernel;
    for (int i = 0; i < rank; ++i) {
      padded.window.pads_end[i] =
          ops::window_attribute("the pads", pool.window.pads_end, rank, i, 0) +
          ops::window_attribute("the strides", pool.window.strides, rank, i, 1) - 1;
    }
  }
  norm_pool(n, [&](Var x) {
    const Var shape = shape_of(n.builder().add(pool, {x}));
    const Var sums = n.builder().add(padded, {x}) * pool.kernel.product();
    return n.builder().add(ops::Slice{}, {sums, shape * 0, shape});
  });
}

void global_lp_pool(NodeReader& n) {
  norm_pool(n, [&](Var x) { return n.builder().add(ops::GlobalPool{Reduction::sum}, {x}); });
}

constexpr Rule kLayersRules[] = {
    {"AveragePool", [](NodeReader& n) { n.becomes(read_average_pool(n), 1); }},
    {"Conv", [](NodeReader& n) { n.becomes(read_conv(n, n.input(1)), 3); }},
    {"ConvTranspose", conv_transpose},
    {"DeformConv", deform_conv},
    {"Einsum",
     [](NodeReader& n) { n.becomes(ops::Einsum{std::string(n.text("equation"))}, n.inputs()); }},
    {"Gemm", [](NodeReader& n) { n.gives(read_gemm(n)); }},
    {"GlobalAveragePool", [](NodeReader& n) { n.becomes(ops::GlobalPool{Reduction::mean}, 1); }},
    {"GlobalLpPool", global_lp_pool},
    {"GlobalMaxPool", [](NodeReader& n) { n.becomes(ops::GlobalPool{Reduction::max}, 1); }},
    {"LpPool", lp_pool},
    {"MatMul", [](NodeReader& n) { n.becomes(ops::MatMul{}, 2); }},
    {"MaxPool", max_pool},
    {"MaxUnpool",
     [](NodeReader& n) {
       n.becomes(ops::MaxUnpool{n.dims("kernel_shape"), read_window(n)}, 3);
     }},
};

}  // namespace

Rules layer_rules() { return selected_rules<"onnx", kLayersRules>(); }

}  // namespace wrenlite::formats::onnx
