// Operators that slide a window without weights.

#include "dnn/core/selection.h"
#include "formats/mge/image_format.h"
#include "formats/mge/operator_table.h"
#include "ops/layers/pool.h"
#include "ops/layers/unpool.h"
#include "ops/megengine/correlation.h"
#include "ops/megengine/patches.h"
#include "ops/megengine/uniform_pool.h"

namespace wrenlite::formats::mge {
namespace {

dnn::PoolMode pool_mode(fb::PoolMode mode) {
  switch (mode) {
    case fb::PoolMode::max: return dnn::PoolMode::max;
    case fb::PoolMode::average_with_padding: return dnn::PoolMode::average_with_padding;
    case fb::PoolMode::average: return dnn::PoolMode::average;
  }
  refuse("the mode", mode);
}

/// Averages of quantised values are rounded, but those of plain integers are truncated.
template <class Op>
void emit_pooled(Lowering& op, const Op& pool, fb::Format format, Var extents = {}) {
  const ElementType type = op.type(0);
  const bool averages_integers = pool.mode != dnn::PoolMode::max && !is_float(type.dtype);
  std::vector<Var> inputs = {
      to_nchw(averages_integers ? unscaled_values(op.variable(0)) : op.raw(0), format)};
  if (extents) inputs.push_back(extents);
  Var y = op.add(pool, inputs);
  if (averages_integers) y = type.quantization ? from_unscaled(y, type).var : cast(y, type.dtype);
  op.emit(from_nchw(y, format));
}

void pooling(Lowering& op) {
  const auto& p = op.param<fb::Pooling>();
  const Dims pads{p.pad_h(), p.pad_w()};
  const ops::WindowSpec window{{p.stride_h(), p.stride_w()}, {}, pads, pads};
  emit_pooled(op, ops::Pool{pool_mode(p.mode()), {p.window_h(), p.window_w()}, window}, p.format());
}

void adaptive_pooling(Lowering& op) {
  const auto& p = op.param<fb::AdaptivePooling>();
  emit_pooled(op, ops::UniformPool{pool_mode(p.mode())}, p.format(), op.sizes(1));
}

template <class Param>
ops::WindowSpec dilated_window(const Param& p) {
  const Dims pads{p.pad_h(), p.pad_w()};
  return {{p.stride_h(), p.stride_w()}, {p.dilate_h(), p.dilate_w()}, pads, pads};
}

void patches(Lowering& op) {
  require(!op.graph().predates_1_4(),
          "its parameters are those of a release before 1.4: dump the model again");
  const auto& p = op.param<fb::Images2Neibs>();
  op.emit(op.add(ops::Patches{{p.window_h(), p.window_w()}, dilated_window(p)}, {op.input(0)}));
}

void sum_patches(Lowering& op) {
  const auto& p = op.param<fb::SlidingWindowTranspose>();
  const Var image_extents = ints(op.builder(), {p.out_h(), p.out_w()});
  op.emit(op.add(ops::Col2Im{dilated_window(p)}, {op.input(0), image_extents}));
}

void correlation(Lowering& op) {
  const auto& p = op.param<fb::Correlation>();
  require_nchw(p.format());
  const ops::Correlation costs{(int64_t{p.kernel_size()} - 1) / 2,
                               p.max_displacement(),
                               p.stride(),
                               p.displacement_stride(),
                               p.pad(),
                               p.multiplies()};
  op.emit(op.add(costs, {op.input(0), op.input(1)}));
}

constexpr Rule kPoolingRules[] = {
    {"AdaptivePoolingV1", adaptive_pooling},
    {"CorrelationForward", correlation},
    {"Images2Neibs", patches},
    {"PoolingV1", pooling},
    {"SlidingWindowTranspose", sum_patches},
};

}  // namespace

Rules pooling_rules() { return selected_rules<"mge", kPoolingRules>(); }

}  // namespace wrenlite::formats::mge
