#include "dnn/core/selection.h"
#include "formats/mge/elemwise_modes.h"
#include "formats/mge/image_format.h"
#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"
#include "ops/layers/conv.h"
#include "ops/megengine/blocked_layout.h"
#include "ops/megengine/local.h"
#include "ops/megengine/patches.h"
#include "ops/megengine/stacked_conv.h"

namespace wrenlite::formats::mge {
namespace {

using fb::Format;

/// What the parameters of all kinds of convolution have in common.
struct Geometry {
  ops::WindowSpec window;
  bool flipped = false;
  bool grouped = false;
  Format input_format = Format::NCHW;
  Format filter_format = Format::NCHW;
  Format output_format = Format::NCHW;
};

template <class Param>
Geometry geometry_of(const Param& p) {
  const Dims pads{p.pad_h(), p.pad_w()};
  Geometry geometry{{{p.stride_h(), p.stride_w()}, {p.dilate_h(), p.dilate_w()}, pads, pads},
                    p.flipped() != 0,
                    p.grouped() != 0,
                    p.format(),
                    p.format(),
                    p.format()};
  if (p.format() == Format::NCHW4_NCHW || p.format() == Format::NCHW4_NHWC) {
    geometry.input_format = geometry.filter_format = Format::NCHW4;
    geometry.output_format = p.format() == Format::NCHW4_NCHW ? Format::NCHW : Format::NHWC;
  }
  return geometry;
}

Geometry geometry_of(const fb::Convolution3D& p) {
  if (p.channels_last() != 0) refuse("the layout", p.channels_last(), "NDHWC");
  const Dims pads{p.pad_d(), p.pad_h(), p.pad_w()};
  return {{{p.stride_d(), p.stride_h(), p.stride_w()},
           {p.dilate_d(), p.dilate_h(), p.dilate_w()},
           pads,
           pads},
          p.flipped() != 0,
          p.grouped() != 0};
}

Var flip_kernel(Var filter, const Geometry& geometry) {
  for (int axis = 1; geometry.flipped && axis <= geometry.window.strides.rank(); ++axis) {
    filter = slice(filter, -axis, -1, -kToEnd, -1);
  }
  return filter;
}

/// The filter of a cross-correlation in NCHW, with a leading axis of groups if it is grouped.
Var plain_filter(Var filter, const Geometry& geometry) {
  using ops::FilterBlocks;
  const Format format = geometry.filter_format;
  if (format == Format::NHWC) {
    filter = transpose(filter, geometry.grouped ? Dims{0, 1, 4, 2, 3} : Dims{0, 3, 1, 2});
  } else if (channel_block(format) > 0) {
    FilterBlocks blocks = FilterBlocks::inputs;
    if (format == Format::NCHW44 || format == Format::NCHW88)
      blocks = FilterBlocks::inputs_then_outputs;
    if (format == Format::NCHW44_DOT) blocks = FilterBlocks::outputs_then_inputs;
    filter = filter.builder().add(ops::UnpackFilter{blocks, geometry.grouped}, {filter});
  }
  return flip_kernel(filter, geometry);
}

Var stacked(Var filter, const Geometry& geometry) {
  return geometry.grouped ? filter : unsqueeze(filter, {0});
}

/// Empty if the filter is computed, so that only planning will tell.
std::optional<int64_t> known_groups(Var stored_filter, const Geometry& geometry) {
  if (!geometry.grouped) return 1;
  const Tensor filter = stored_filter.constant();
  if (!filter) return std::nullopt;
  const Format format = geometry.filter_format;
  const bool packs_groups =
      filter.shape().rank() == 6 &&
      (format == Format::NCHW44 || format == Format::NCHW88 || format == Format::NCHW44_DOT);
  return filter.shape()[0] * (packs_groups ? filter.shape().back() : 1);
}

Var merge_groups(Var filter, const Geometry& geometry) {
  if (!geometry.grouped) return filter;
  return reshape(filter, concat({ints(filter.builder(), {-1}), extents(filter, 2, kToEnd)}, 0));
}

/// Some of an input's elements, as floats. Integers are convolved as floats too.
Var as_floats(const Lowering& op, size_t index, Var elements) {
  const ElementType& type = op.type(index);
  return is_float(type.dtype) || type.quantization ? real_values({elements, type})
                                                   : cast(elements, DType::f32);
}

/// Dequantised last, so that the passes find the integers just behind it.
Var float_image(const Lowering& op, size_t index, Format format) {
  return as_floats(op, index, to_nchw(op.raw(index), format));
}

/// Plain Conv wherever the groups are known, because only then can the load-time passes fold what
/// follows into its weights.
Var convolve(const Lowering& op, const Geometry& geometry) {
  const Var x = float_image(op, 0, geometry.input_format);
  const Var filter = plain_filter(op.raw(1), geometry);
  const std::optional<int64_t> groups = known_groups(op.raw(1), geometry);
  if (!groups) return op.add(ops::StackedConv{geometry.window}, {x, as_floats(op, 1, filter)});
  return op.add(ops::Conv{geometry.window, *groups},
                {x, as_floats(op, 1, merge_groups(filter, geometry))});
}

void emit_image(Lowering& op, Var y, Format format) {
  const ElementType type = op.output_type(product_type(op.type(0), op.type(1)));
  const bool is_converted = is_float(op.type(0).dtype) && type == op.type(0);
  op.emit({from_nchw(is_converted ? y : convert(y, type).var, format), type});
}

template <class Param>
void convolution(Lowering& op) {
  const Geometry geometry = geometry_of(op.param<Param>());
  emit_image(op, convolve(op, geometry), geometry.output_format);
}

/// Adds the optional bias and residual, and applies the activation.
void finish_conv_bias(Lowering& op, Var y, fb::ConvActivation activation, Format format) {
  for (size_t i = 2; i < op.input_count(); ++i) y = y + float_image(op, i, format);
  using enum fb::ElemwiseMode;
  switch (activation) {
    case fb::ConvActivation::none: break;
    case fb::ConvActivation::relu: y = apply_mode(RELU, {y}, DType::f32); break;
    case fb::ConvActivation::sigmoid: y = apply_mode(SIGMOID, {y}, DType::f32); break;
    case fb::ConvActivation::hard_swish: y = apply_mode(H_SWISH, {y}, DType::f32); break;
    default: refuse("the activation", activation);
  }
  emit_image(op, y, format);
}

void conv_bias(Lowering& op) {
  const auto& param = op.param<fb::ConvBias>();
  const Geometry geometry = geometry_of(param);
  finish_conv_bias(op, convolve(op, geometry), param.activation(), geometry.output_format);
}

/// Each image has a filter of its own, which makes it one group of a single, wide image.
void batch_conv_bias(Lowering& op) {
  const auto& param = op.param<fb::BatchConvBias>();
  Geometry geometry = geometry_of(param);
  require_supported(!geometry.grouped, "groups are not supported");
  geometry.grouped = true;
  const Var x = float_image(op, 0, geometry.input_format);
  const Var wide = reshape(x, concat({ints(op.builder(), {1, -1}), extents(x, 2, 4)}, 0));
  const Var filter = as_floats(op, 1, plain_filter(op.raw(1), geometry));
  const Var y = op.add(ops::StackedConv{geometry.window}, {wide, filter});
  finish_conv_bias(op, reshape(y, concat({extents(filter, 0, 2), extents(y, 2, 4)}, 0)),
                   param.activation(), geometry.output_format);
}

/// The filter comes first.
template <class Param>
void transposed_convolution(Lowering& op) {
  const Geometry geometry = geometry_of(op.param<Param>());
  const Var filter = as_floats(op, 0, plain_filter(op.raw(0), geometry));
  const Var x = float_image(op, 1, geometry.input_format);
  const std::optional<int64_t> groups = known_groups(op.raw(0), geometry);
  Var y;
  if (groups && !op.has_input(2)) {
    y = op.add(ops::ConvTranspose{geometry.window, *groups}, {x, merge_groups(filter, geometry)});
  } else {
    const Var like = op.has_input(2) ? to_nchw(op.raw(2), geometry.output_format) : Var();
    y = op.add(ops::StackedConvBackwardData{geometry.window}, {x, stacked(filter, geometry), like});
  }
  emit_image(op, y, geometry.output_format);
}

Geometry nchw_geometry(const Lowering& op) {
  const auto& param = op.param<fb::Convolution>();
  require_nchw(param.format());
  return geometry_of(param);
}

void filter_gradient(Lowering& op) {
  const Geometry geometry = nchw_geometry(op);
  const Var gradient = op.add(ops::StackedConvBackwardFilter{geometry.window},
                              {op.input(0), op.input(1), stacked(op.input(2), geometry)});
  op.emit(flip_kernel(reshape(gradient, shape_of(op.input(2))), geometry));
}

/// For convolutions that take two more inputs after the filter.
template <class Op>
void guided_convolution(Lowering& op) {
  const Geometry geometry = nchw_geometry(op);
  const Var filter = stacked(plain_filter(op.input(1), geometry), geometry);
  op.emit(op.add(Op{geometry.window}, {op.input(0), filter, op.input(2), op.input(3)}));
}

template <class Op>
void local(Lowering& op) {
  const Geometry geometry = nchw_geometry(op);
  op.emit(op.add(Op{ops::Local{geometry.window, geometry.flipped}}, op.inputs(0)));
}

constexpr Rule kConvolutionRules[] = {
    {"BatchConvBiasForwardV1", batch_conv_bias},
    {"ConvBiasForwardV4", conv_bias},
    {"Convolution3D", convolution<fb::Convolution3D>},
    {"Convolution3DBackwardData", transposed_convolution<fb::Convolution3D>},
    {"ConvolutionBackwardDataV2", transposed_convolution<fb::Convolution>},
    {"ConvolutionBackwardFilterV2", filter_gradient},
    {"ConvolutionV2", convolution<fb::Convolution>},
    {"DeformableConvForwardV1", guided_convolution<ops::StackedDeformConv>},
    {"GroupLocalBackwardDataV2", local<ops::LocalBackwardData>},
    {"GroupLocalBackwardFilterV2", local<ops::LocalBackwardFilter>},
    {"GroupLocalV2", local<ops::Local>},
    {"LocalBackwardDataV2", local<ops::LocalBackwardData>},
    {"LocalBackwardFilterV2", local<ops::LocalBackwardFilter>},
    {"LocalV2", local<ops::Local>},
    {"RegionRestrictedConvolution", guided_convolution<ops::LabelledConv>},
};

}  // namespace

Rules convolution_rules() { return selected_rules<"mge", kConvolutionRules>(); }

}  // namespace wrenlite::formats::mge
