#include "ops/megengine/patches.h"

#include "ops/megengine/stacked_conv.h"
#include "ops/operator_kit.h"
#include "ops/shape/pad.h"
#include "ops/shape/range.h"

namespace wrenlite::ops {
namespace {

/// {outputs, kernel}: where each tap reads, counted from the start of the padding.
Var tap_positions(Builder& builder, const dnn::WindowAxis& axis) {
  const Var starts = iota(builder, axis.output, 2) * axis.stride;
  return starts + iota(builder, axis.kernel) * axis.dilation;
}

}  // namespace

std::vector<Var> Patches::expand(const ExpandContext& context) const {
  Builder& builder = context.builder();
  require(kernel.rank() == 2, "the kernel {} is not 2-D", kernel);
  const dnn::Window axes = window.slide(context.input(0).shape(), kernel);
  const Var pads = ints(builder, {0, 0, axes.height.pad_begin, axes.width.pad_begin, 0, 0,
                                  axes.height.pad_end, axes.width.pad_end});
  const Var padded = builder.add(Pad{}, {context.input(0), pads});
  const Var columns = gather(padded, tap_positions(builder, axes.width), 3);
  return {transpose(gather(columns, tap_positions(builder, axes.height), 2), {0, 1, 2, 4, 3, 5})};
}

std::vector<Var> LabelledConv::expand(const ExpandContext& context) const {
  const Shape weights = context.input(1).shape();
  require(weights.rank() == 5, "the weights {} are not those of a 2-D convolution", weights);
  const Patches cut{weights.slice(3, 5), window};
  const Var patches = context.builder().add(cut, {context.input(0)});
  const Var labels = context.builder().add(cut, {unsqueeze(context.input(2), {1})});
  const Var matches = binary(BinaryFunction::equal, labels, unsqueeze(context.input(3), {1, 4, 5}));
  const Var kept = where(matches, patches, scalar_like(patches, 0));
  require(kept.shape() == patches.shape(), "the labels do not suit the images");
  // Tile the patches into one image, and convolve it with a stride of the kernel's size.
  const Shape s = kept.shape();
  const Var tiles =
      reshape(transpose(kept, {0, 1, 2, 4, 3, 5}), {s[0], s[1], s[2] * s[4], s[3] * s[5]});
  return {context.builder().add(StackedConv{{cut.kernel}}, {tiles, context.input(1)})};
}

}  // namespace wrenlite::ops
