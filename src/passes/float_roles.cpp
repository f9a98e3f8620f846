#include "passes/float_roles.h"

#include "ops/elementwise.h"

namespace wrenlite::passes {
namespace {

using dnn::BinaryFunction;
using dnn::UnaryFunction;

constexpr uint32_t kAll = FloatRoles::kAll;

struct Family {
  /// Each between spaces.
  std::string_view names;
  FloatRoles roles;
};

constexpr Family kFamilies[] = {
    {" BatchNorm CenterCropPad CumProd CumSum DepthToSpace Expand Flatten GlobalPool GridSample "
     "GroupNorm LayerNorm LocalResponseNorm PackChannels Pool Power Reduce Resample Reshape Resize "
     "Softmax Squeeze Tile Transpose UniformPool UnpackChannels UnpackFilter Unsqueeze ",
     {}},
    {" Gather GatherElements GatherND Slice Subscript ", {.selects = true}},
    {" ShapeOf ", {.outputs = 0, .selects = true}},
    {" Clip Concat Conv ConvTranspose Einsum MatMul Normalize StackedConv ", {.inputs = kAll}},
    {" CacheUpdate RoiAlign StackedConvBackwardData ", {.inputs = 0b11}},
    {" RotaryEmbedding ", {.inputs = 0b111}},
    {" Pad ScatterElements ScatterND ", {.inputs = 0b101}},
    {" Where ", {.inputs = 0b110}},
    {" Dequantize ", {.inputs = 0b10}},
    {" Split ", {.outputs = kAll}},
    {" Recurrent ", {.inputs = 0b1110111, .outputs = kAll}},
    {" Attention ", {.inputs = 0b110111, .outputs = kAll}},
    {" DynamicQuantize Quantize ToFloat ", {.outputs = 0}},
};

}  // namespace

std::optional<FloatRoles> float_roles(const Operator& op) {
  if (const auto* unary = op.as<ops::Unary>()) {
    const UnaryFunction function = unary->activation.function;
    return FloatRoles{.needs_exact_inputs = function == UnaryFunction::sign ||
                                            (function >= UnaryFunction::ceil &&
                                             function <= UnaryFunction::round_away)};
  }
  if (const auto* binary = op.as<ops::Binary>()) {
    const BinaryFunction function = binary->function;
    const bool has_steps =
        function >= BinaryFunction::floor_div && function <= BinaryFunction::fmod;
    return FloatRoles{.inputs = kAll,
                      .outputs = is_comparison(function) ? 0U : 1U,
                      .needs_exact_inputs = has_steps || is_comparison(function)};
  }
  const std::string name = fmt::format(" {} ", op.name());
  for (const Family& family : kFamilies) {
    if (family.names.find(name) != std::string_view::npos) return family.roles;
  }
  return std::nullopt;
}

}  // namespace wrenlite::passes
