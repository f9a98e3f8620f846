#include "formats/onnx/rules/common.h"
#include "ops/resize.h"

namespace wrenlite::formats::onnx {
namespace {

using ops::Interpolation;
using ops::Resize;

/// Upsample, and Resize before opset 11.
void resize_by_scales(NodeReader& n, Var scales) {
  // Some exporters wrote "bilinear".
  const bool is_linear = n.choice("mode", 0, {"nearest", "linear", "bilinear"}) != 0;
  n.becomes(Resize{.interpolation = is_linear ? Interpolation::linear : Interpolation::nearest,
                   .coordinates = Resize::Coordinates::asymmetric,
                   .rounding = Resize::Rounding::down_unless_shrinking},
            {n.input(0), Var(), scales});
}

void upsample(NodeReader& n) {
  if (n.opset() >= 9) return resize_by_scales(n, n.input(1));
  const std::vector<float> scales = n.reals("scales");
  resize_by_scales(n, n.builder().constant(Tensor::of({std::ssize(scales)}, scales)));
}

void resize(NodeReader& n) {
  if (n.opset() < 11) return resize_by_scales(n, n.input(1));
  Resize op;
  op.interpolation = n.choice("mode", op.interpolation, {"nearest", "linear", "cubic"});
  op.coordinates =
      n.choice("coordinate_transformation_mode", op.coordinates,
               {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  op.rounding = n.choice("nearest_mode", op.rounding,
                         {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  op.aspect =
      n.choice("keep_aspect_ratio_policy", op.aspect, {"stretch", "not_larger", "not_smaller"});
  op.axes = n.dims("axes");
  op.cubic_coefficient = n.real("cubic_coeff_a", op.cubic_coefficient);
  op.exclude_outside = n.flag("exclude_outside");
  op.antialias = n.flag("antialias");
  op.extrapolation = n.real("extrapolation_value", 0);
  n.becomes(op, 4);
}

constexpr Rule kRules[] = {
    {"Resize", resize},
    {"Upsample", upsample, 7},
};

}  // namespace

Rules image_rules() { return kRules; }

}  // namespace wrenlite::formats::onnx
