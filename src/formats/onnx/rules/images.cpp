#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/image/grid_sample.h"
#include "ops/image/non_max_suppression.h"
#include "ops/image/region_pool.h"
#include "ops/image/resize.h"
#include "ops/image/roi_align.h"
#include "ops/layers/unpool.h"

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
  resize_by_scales(n, vector_of(n, n.reals("scales")));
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

void grid_sample(NodeReader& n) {
  ops::GridSample op;
  op.interpolation = n.opset() >= 20
                         ? n.choice("mode", op.interpolation, {"nearest", "linear", "cubic"})
                         : n.choice("mode", op.interpolation, {"nearest", "bilinear", "bicubic"});
  op.border = n.choice("padding_mode", op.border, {"zeros", "border", "reflection"});
  if (n.flag("align_corners")) op.coordinates = ops::GridSample::Coordinates::corners;
  n.becomes(op, 2);
}

void non_max_suppression(NodeReader& n) {
  const Var limit = n.optional_input(2);
  const Var overlap = n.optional_input(3);
  n.becomes(ops::NonMaxSuppression{n.flag("center_point_box")},
            {n.input(0), n.input(1), limit ? limit : scalar(n, int64_t{0}),
             overlap ? overlap : scalar(n, 0.0F), n.optional_input(4)});
}

void roi_align(NodeReader& n) {
  ops::RoiAlign op{.height = n.integer("output_height", 1),
                   .width = n.integer("output_width", 1),
                   .scale = n.real("spatial_scale", 1)};
  op.vertical_samples = op.horizontal_samples = n.integer("sampling_ratio", 0);
  if (n.choice("mode", false, {"avg", "max"})) op.pooling = ops::RoiAlign::Pooling::max_of_terms;
  if (n.choice("coordinate_transformation_mode", n.opset() >= 16,
               {"output_half_pixel", "half_pixel"})) {
    op.offset = 0.5F;
  } else {
    op.least_size = 1;
  }
  n.becomes(op, 3);
}

void max_roi_pool(NodeReader& n) {
  n.becomes(ops::RegionPool{.scale = n.real("spatial_scale", 1)},
            {n.input(0), n.input(1), ints(n.builder(), n.dims("pooled_shape"))});
}

constexpr Rule kImagesRules[] = {
    {"AffineGrid", [](NodeReader& n) { n.becomes(ops::AffineGrid{n.flag("align_corners")}, 2); }},
    {"Col2Im", [](NodeReader& n) { n.becomes(ops::Col2Im{read_window(n)}, 3); }},
    {"GridSample", grid_sample},
    {"MaxRoiPool", max_roi_pool},
    {"NonMaxSuppression", non_max_suppression},
    {"Resize", resize},
    {"RoiAlign", roi_align},
    {"Upsample", upsample, 7},
};

}  // namespace

Rules image_rules() { return selected_rules<"onnx", kImagesRules>(); }

}  // namespace wrenlite::formats::onnx
