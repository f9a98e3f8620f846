#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/shape/concat.h"
#include "ops/shape/depth_to_space.h"
#include "ops/shape/pad.h"
#include "ops/shape/reshape.h"
#include "ops/shape/tile.h"
#include "ops/shape/view.h"

namespace wrenlite::formats::onnx {
namespace {

void move_depth(NodeReader& n, bool reverse) {
  n.becomes(
      ops::DepthToSpace{n.integer("blocksize"), n.choice("mode", false, {"DCR", "CRD"}), reverse},
      1);
}

void pad(NodeReader& n) {
  const ops::Pad op{
      n.choice("mode", ops::PadMode::constant, {"constant", "reflect", "edge", "wrap"})};
  if (n.opset() >= 11) return n.becomes(op, 4);
  const Var value = scalar_like(n.input(0), n.real("value", 0));
  n.becomes(op, {n.input(0), n.list_or_input("pads", 1, 11), value});
}

void shape(NodeReader& n) {
  const Var all = shape_of(n.labelled_input(0).tensor);
  if (!n.has("start") && !n.has("end")) return n.gives(all);
  n.gives(slice(all, 0, n.integer("start", 0), n.integer("end", kMaxRank)));
}

void size(NodeReader& n) { n.gives(reduce(Reduction::product, shape_of(n.input(0)), {}, false)); }

void slice_rule(NodeReader& n) {
  if (n.opset() >= 10) return n.becomes(ops::Slice{}, 5);
  n.becomes(ops::Slice{}, {n.input(0), n.list_or_input("starts", 1, 10),
                           n.list_or_input("ends", 2, 10), n.list_or_input("axes", 3, 10)});
}

void split(NodeReader& n) {
  n.expect("num_outputs", n.output_count());
  const std::vector<Var> inputs = {n.input(0), n.list_or_input("split", 1, 13)};
  const ops::Split op{n.integer("axis", 0)};
  for (const Var part : n.builder().add(op, inputs, n.output_count())) n.gives(part);
}

void squeeze_rule(NodeReader& n) {
  Var axes = n.list_or_input("axes", 1, 13);
  // Runtimes have always read an empty list as none.
  if (axes.constant() && axes.constant().size() == 0) axes = {};
  n.becomes(ops::Squeeze{}, {n.input(0), axes});
}

void unsqueeze_rule(NodeReader& n) {
  n.becomes(ops::Unsqueeze{}, {n.input(0), n.list_or_input("axes", 1, 13)});
}

constexpr Rule kShapesRules[] = {
    {"CenterCropPad", [](NodeReader& n) { n.becomes(ops::CenterCropPad{n.dims("axes")}, 2); }},
    {"Concat", [](NodeReader& n) { n.becomes(ops::Concat{n.integer("axis")}, n.inputs()); }},
    {"DepthToSpace", [](NodeReader& n) { move_depth(n, false); }},
    {"Expand", [](NodeReader& n) { n.becomes(ops::Expand{}, 2); }},
    {"Flatten", [](NodeReader& n) { n.becomes(ops::Flatten{n.integer("axis", 1)}, 1); }},
    {"Identity", [](NodeReader& n) { n.gives(n.any_operand(0)); }},
    {"Pad", pad},
    {"Reshape", [](NodeReader& n) { n.becomes(ops::Reshape{!n.flag("allowzero")}, 2); }},
    {"Shape", shape},
    {"Size", size},
    {"Slice", slice_rule},
    {"SpaceToDepth", [](NodeReader& n) { move_depth(n, true); }},
    {"Split", split},
    {"Squeeze", squeeze_rule},
    {"Tile", [](NodeReader& n) { n.becomes(ops::Tile{}, 2); }},
    {"Transpose", [](NodeReader& n) { n.becomes(ops::Transpose{n.dims("perm")}, 1); }},
    {"Unsqueeze", unsqueeze_rule},
};

}  // namespace

Rules shape_rules() { return selected_rules<"onnx", kShapesRules>(); }

}  // namespace wrenlite::formats::onnx
