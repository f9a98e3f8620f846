#include "ops/megengine/blocked_layout.h"

#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

/// Merges the last axis into `axis`, as its inner part.
Var merge_block(Var x, int axis) {
  const int last = x.rank() - 1;
  Dims order = Dims::iota(last);
  order.insert(axis + 1, last);
  Shape shape = x.shape().slice(0, last);
  shape[axis] *= x.shape().back();
  return reshape(transpose(x, order), shape);
}

}  // namespace

std::vector<Var> PackChannels::expand(const ExpandContext& context) const {
  const Shape x = context.input(0).shape();
  require(x.rank() == 4 && block > 0 && x[1] % block == 0,
          "the channels of {} do not make blocks of {}", x, block);
  return {transpose(reshape(context.input(0), {x[0], x[1] / block, block, x[2], x[3]}),
                    {0, 1, 3, 4, 2})};
}

std::vector<Var> UnpackChannels::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  require(x.rank() == 4 || x.rank() == 5, "{} is no image", x.shape());
  return {x.rank() == 4 ? x : merge_block(x, 1)};
}

std::vector<Var> UnpackFilter::expand(const ExpandContext& context) const {
  const Var filter = context.input(0);
  const int outputs = grouped ? 1 : 0;
  const int inputs = outputs + 1;
  const int block_axes = filter.rank() - outputs - 4;
  if (block_axes == 1) {
    if (blocks == FilterBlocks::inputs) return {merge_block(filter, inputs)};
    // A depthwise filter is {groups / block, 1, 1, H, W, block}; a first layer's is
    // {O / block, H, W, C, block}.
    const Var merged = merge_block(filter, 0);
    return {grouped ? merged : transpose(merged, {0, 3, 1, 2})};
  }
  require(block_axes == 2 && blocks != FilterBlocks::inputs, "{} is no packed filter",
          filter.shape());
  if (blocks == FilterBlocks::inputs_then_outputs) {
    return {merge_block(merge_block(filter, outputs), inputs)};
  }
  return {merge_block(merge_block(filter, inputs), outputs)};
}

}  // namespace wrenlite::ops
