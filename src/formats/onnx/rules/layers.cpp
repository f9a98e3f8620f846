#include "formats/onnx/rules/common.h"
#include "ops/matmul.h"
#include "ops/normalization.h"
#include "ops/reshape.h"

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

void max_pool(NodeReader& n) {
  n.disregard("storage_order");
  n.gives(n.builder().add(read_pool(n, dnn::PoolMode::max), {n.input(0)}));
}

void batch_norm(NodeReader& n) {
  n.expect("spatial", 1);
  n.expect("training_mode", 0);
  n.disregard("momentum");
  n.becomes(ops::BatchNorm{n.real("epsilon", 1e-5F)}, 5);
}

void softmax_rule(NodeReader& n) {
  const Var x = n.input(0);
  if (n.opset() >= 13) return n.gives(softmax(x, n.integer("axis", -1)));
  n.gives(reshape_to(softmax(n.builder().add(ops::Flatten{n.integer("axis", 1)}, {x}), 1),
                     shape_of(x)));
}

constexpr Rule kRules[] = {
    {"AveragePool", [](NodeReader& n) { n.becomes(read_average_pool(n), 1); }},
    {"BatchNormalization", batch_norm, 7},
    {"Conv", [](NodeReader& n) { n.becomes(read_conv(n, n.input(1)), 3); }},
    {"ConvTranspose", conv_transpose},
    {"Gemm", [](NodeReader& n) { n.gives(read_gemm(n)); }},
    {"GlobalAveragePool", [](NodeReader& n) { n.becomes(ops::GlobalPool{Reduction::mean}, 1); }},
    {"GlobalMaxPool", [](NodeReader& n) { n.becomes(ops::GlobalPool{Reduction::max}, 1); }},
    {"MatMul", [](NodeReader& n) { n.becomes(ops::MatMul{}, 2); }},
    {"MaxPool", max_pool},
    {"Softmax", softmax_rule},
};

}  // namespace

Rules layer_rules() { return kRules; }

}  // namespace wrenlite::formats::onnx
