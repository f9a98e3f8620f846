#include "formats/onnx/rules/common.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/pad.h"
#include "ops/reshape.h"
#include "ops/view.h"

namespace wrenlite::formats::onnx {
namespace {

template <class T>
Tensor vector_of(const std::vector<T>& values) {
  return Tensor::of({std::ssize(values)}, values);
}

Tensor constant_value(NodeReader& n) {
  if (n.has("value_float")) return Tensor::scalar(n.real("value_float"));
  if (n.has("value_int")) return Tensor::scalar(n.integer("value_int"));
  if (n.has("value_floats")) return vector_of(n.reals("value_floats"));
  if (n.has("value_ints")) return vector_of(n.integers("value_ints"));
  for (const char* name : {"value_string", "value_strings", "sparse_value"}) {
    require(!n.has(name), "attribute '{}' is not supported", name);
  }
  return n.tensor("value");
}

void constant_of_shape(NodeReader& n) {
  const Tensor value = n.has("value") ? n.tensor("value").reshaped({}) : Tensor::scalar(0.0F);
  n.gives(expand_to(n.builder().constant(value), n.input(0)));
}

void pad(NodeReader& n) {
  const ops::Pad op{
      n.choice("mode", ops::PadMode::constant, {"constant", "reflect", "edge", "wrap"})};
  if (n.opset() >= 11) return n.becomes(op, 4);
  const Var value = scalar_like(n.input(0), n.real("value", 0));
  n.becomes(op, {n.input(0), n.list_or_input("pads", 1, 11), value});
}

void shape(NodeReader& n) {
  const Var all = shape_of(n.input(0));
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

constexpr Rule kRules[] = {
    {"Concat", [](NodeReader& n) { n.becomes(ops::Concat{n.integer("axis")}, n.inputs()); }},
    {"Constant", [](NodeReader& n) { n.gives(n.builder().constant(constant_value(n))); }},
    {"ConstantOfShape", constant_of_shape},
    {"Expand", [](NodeReader& n) { n.becomes(ops::Expand{}, 2); }},
    {"Flatten", [](NodeReader& n) { n.becomes(ops::Flatten{n.integer("axis", 1)}, 1); }},
    {"Gather", [](NodeReader& n) { n.becomes(ops::Gather{n.integer("axis", 0)}, 2); }},
    {"Identity", [](NodeReader& n) { n.gives(n.operand(0)); }},
    {"Pad", pad},
    {"Reshape", [](NodeReader& n) { n.becomes(ops::Reshape{!n.flag("allowzero")}, 2); }},
    {"Shape", shape},
    {"Size", size},
    {"Slice", slice_rule},
    {"Split", split},
    {"Squeeze", squeeze_rule},
    {"Transpose", [](NodeReader& n) { n.becomes(ops::Transpose{n.dims("perm")}, 1); }},
    {"Unsqueeze", unsqueeze_rule},
};

}  // namespace

Rules shape_rules() { return kRules; }

}  // namespace wrenlite::formats::onnx
