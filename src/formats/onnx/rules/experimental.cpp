// Operators that ONNX dropped in 2019. Models converted from Core ML, CNTK and Caffe2 have them.

#include <algorithm>

#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/shape/view.h"

namespace wrenlite::formats::onnx {
namespace {

void affine(NodeReader& n) { n.gives(n.input(0) * n.real("alpha", 1) + n.real("beta", 0)); }

void crop(NodeReader& n) {
  const Dims border = n.dims("border");  // left, top, right, bottom
  const Dims size = n.dims("scale");     // height, width
  const auto is_negative = [](int64_t x) { return x < 0; };
  require(border.rank() == 4 && (size.rank() == 0 || size.rank() == 2) &&
              std::ranges::none_of(border, is_negative) && std::ranges::none_of(size, is_negative),
          "cannot crop by the border {} to the size {}", border, size);
  Builder& builder = n.builder();
  const Var starts = ints(builder, {border[1], border[0]});
  const Var ends = size.rank() == 2 ? starts + ints(builder, size)
                                    : slice(shape_of(n.input(0)), 0, 2, 4) -
                                          ints(builder, {border[3], border[2]});
  n.becomes(ops::Slice{}, {n.input(0), starts, ends, ints(builder, {2, 3})});
}

void image_scaler(NodeReader& n) {
  const Var y = n.input(0) * n.real("scale", 1);
  const std::vector<float> bias = n.reals("bias");
  n.gives(bias.empty() ? y : y + cast_like(reshape(vector_of(n, bias), {-1, 1, 1}), y));
}

void parametric_softplus(NodeReader& n) {
  n.gives(unary(UnaryFunction::softplus, n.input(0) * n.real("beta")) * n.real("alpha"));
}

void scaled_tanh(NodeReader& n) {
  n.gives(unary(UnaryFunction::scaled_tanh, n.input(0), n.real("alpha"), n.real("beta")));
}

constexpr Rule kExperimentalRules[] = {
    {"Affine", affine},
    {"Crop", crop},
    {"DynamicSlice", [](NodeReader& n) { n.becomes(ops::Slice{}, 4); }},
    {"ImageScaler", image_scaler},
    {"ParametricSoftplus", parametric_softplus},
    {"Scale", [](NodeReader& n) { n.gives(n.input(0) * n.real("scale", 1)); }},
    {"ScaledTanh", scaled_tanh},
};

}  // namespace

Rules experimental_rules() { return selected_rules<"onnx", kExperimentalRules>(); }

}  // namespace wrenlite::formats::onnx
