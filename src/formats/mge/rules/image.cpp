// Operators that resample images, or follow their motion.

#include "dnn/core/selection.h"
#include "formats/mge/image_format.h"
#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"
#include "ops/image/optical_flow.h"
#include "ops/image/resize.h"
#include "ops/megengine/warp.h"

namespace wrenlite::formats::mge {
namespace {

using fb::Interpolation;

[[noreturn]] void refuse_interpolation(Interpolation interpolation) {
  refuse("the interpolation", interpolation, EnumNameInterpolation(interpolation));
}

/// MegEngine finds the source in float32, where it can fall just short of a whole number.
Var resize_nearest(Var x, int64_t axis, Var size) {
  const Var extent = extents(x, axis, axis + 1);
  const Var scale = cast(size, DType::f32) / cast(extent, DType::f32);
  const Var sources = cast(cast(count_up_to(size), DType::f32) / scale, DType::i64);
  return gather(x, binary(BinaryFunction::min, sources, extent - 1), axis);
}

void emit_resized(Lowering& op, const ops::Resize& resize, fb::Format format) {
  const Var x = to_nchw(unscaled_values(op.variable(0)), format);
  const Var y = op.add(resize, {x, {}, {}, op.sizes(1)});
  op.emit(from_unscaled(from_nchw(y, format), op.type(0)));
}

void resize(Lowering& op) {
  const auto& p = op.param<fb::Resize>();
  switch (p.interpolation()) {
    case Interpolation::NEAREST: {
      Var y = to_nchw(op.raw(0), p.format());
      for (const int i : {1, 0}) y = resize_nearest(y, i + 2, slice(op.sizes(1), 0, i, i + 1));
      return op.emit(from_nchw(y, p.format()));
    }
    case Interpolation::LINEAR:
      return emit_resized(op, {.interpolation = ops::Interpolation::linear, .axes = {2, 3}},
                          p.format());
    case Interpolation::CUBIC:
      return emit_resized(op, {.interpolation = ops::Interpolation::cubic, .axes = {2, 3}},
                          p.format());
    default: refuse_interpolation(p.interpolation());
  }
}

void resize_volume(Lowering& op) {
  const auto& p = op.param<fb::Resize3D>();
  if (p.interpolation() != Interpolation::LINEAR) refuse_interpolation(p.interpolation());
  if (p.channels_last() != 0) refuse("the layout", p.channels_last(), "NDHWC");
  ops::Resize resize{.interpolation = ops::Interpolation::linear, .axes = {2, 3, 4}};
  if (p.align_corners()) resize.coordinates = ops::Resize::Coordinates::align_corners;
  emit_resized(op, resize, fb::Format::NCHW);
}

ops::SampleFilter sample_filter(Interpolation interpolation) {
  switch (interpolation) {
    case Interpolation::NEAREST: return ops::SampleFilter::nearest;
    case Interpolation::LINEAR: return ops::SampleFilter::linear;
    case Interpolation::CUBIC: return ops::SampleFilter::cubic;
    case Interpolation::LANCZOS4: return ops::SampleFilter::lanczos4;
    default: refuse_interpolation(interpolation);
  }
}

template <class Param>
ops::Sampling sampling_of(const Param& p, const ElementType& type) {
  if (p.border() > fb::Border::CONSTANT)
    refuse("the border", p.border(), EnumNameBorder(p.border()));
  // The fill is a stored value, from which unscaled_values() would have taken the zero point.
  const int zero_point = type.quantization.value_or(Quantization()).zero_point;
  return {sample_filter(p.interpolation()), static_cast<ops::ImageBorder>(p.border()),
          p.fill() - zero_point};
}

struct WarpFormats {
  fb::Format input;
  fb::Format output;
};

/// enable_fuse_preprocess folds a change of layout into a warp.
WarpFormats warp_formats(fb::Format format) {
  using enum fb::Format;
  switch (format) {
    case NHWC_NCHW: return {NHWC, NCHW};
    case NHWC_NCHW4_IC_SMALL: return {NHWC, NCHW4};
    case NCHW_NCHW4_IC_SMALL: return {NCHW, NCHW4};
    default: return {format, format};
  }
}

float scale_of(const ElementType& type) { return type.quantization.value_or(Quantization()).scale; }

/// The inputs are the images, the matrices, optionally which image each is for, and the extents.
/// If it also changes the type, the samples are not rounded to bytes first.
template <class Param>
void warp(Lowering& op) {
  require(op.input_count() == 3 || op.input_count() == 4, "it takes 3 or 4 inputs");
  const auto& p = op.param<Param>();
  const WarpFormats formats = warp_formats(p.format());
  const ElementType type = op.output_type(op.type(0));
  const Variable images = centred_for(op.variable(0), type);
  const Var x = to_nchw(unscaled_values(images), formats.input);
  const Var chosen = op.input_count() == 4 ? op.input(2) : Var();
  const bool as_opencv =
      p.format() == fb::Format::NHWC && (is_float(type.dtype) || type == ElementType{DType::u8});
  Var y = op.add(ops::Warp{sampling_of(p, images.type), as_opencv},
                 {x, op.input(1), op.sizes(op.input_count() - 1), chosen});
  if (const float factor = scale_of(images.type) / scale_of(type); factor != 1) y = y * factor;
  const bool is_padded = formats.output != formats.input && channel_block(formats.output) > 0;
  op.emit(from_unscaled(
      is_padded ? pack_with_zeros(y, formats.output) : from_nchw(y, formats.output), type));
}

void remap(Lowering& op) {
  const auto& p = op.param<fb::Remap>();
  const Var x = to_nchw(unscaled_values(op.variable(0)), p.format());
  const Var y = op.add(ops::Remap{sampling_of(p, op.type(0))}, {x, op.input(1)});
  op.emit(from_unscaled(from_nchw(y, p.format()), op.type(0)));
}

ops::FlowEffort flow_effort(fb::FlowPreset preset) {
  switch (preset) {
    case fb::FlowPreset::slow: return ops::FlowEffort::high;
    case fb::FlowPreset::medium: return ops::FlowEffort::medium;
    case fb::FlowPreset::fast: return ops::FlowEffort::low;
    default: refuse("the precision", preset);
  }
}

void optical_flow(Lowering& op) {
  const ops::OpticalFlow flow{flow_effort(op.param<fb::NvOf>().preset())};
  op.emit({op.add(flow, {op.input(0)}), {DType::i16}});
}

constexpr Rule kImageRules[] = {
    {"NvOf", optical_flow},
    {"RemapV1", remap},
    {"Resize3D", resize_volume},
    {"ResizeV2", resize},
    {"WarpAffineV2", warp<fb::WarpAffine>},
    {"WarpPerspectiveV2", warp<fb::WarpPerspective>},
};

}  // namespace

Rules image_rules() { return selected_rules<"mge", kImageRules>(); }

}  // namespace wrenlite::formats::mge
