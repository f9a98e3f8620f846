#include "dnn/core/selection.h"
#include "formats/mge/image_format.h"
#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"
#include "ops/image/region_pool.h"
#include "ops/image/roi_align.h"
#include "ops/megengine/nms_keep.h"

namespace wrenlite::formats::mge {
namespace {

Var as_float(const Lowering& op, size_t index) { return cast(op.input(index), DType::f32); }

/// The second output says where the result came from.
void emit_pooled(Lowering& op, Var y) {
  op.emit(convert(y, op.type(0)));
  op.skip_outputs(1);
}

void roi_pooling(Lowering& op) {
  const auto& p = op.param<fb::RoiPooling>();
  const ops::RegionPool pool{p.averages() != 0, p.scale()};
  emit_pooled(op, op.add(pool, {as_float(op, 0), as_float(op, 1), op.sizes(2)}));
}

void roi_align(Lowering& op) {
  using Pooling = ops::RoiAlign::Pooling;
  const auto& p = op.param<fb::RoiAlign>();
  require_nchw(p.format());
  require(p.samples_h() > 0 && p.samples_w() > 0, "each bin needs at least one sample");
  const ops::RoiAlign align{.pooling = p.averages() != 0 ? Pooling::average : Pooling::max,
                            .height = p.pooled_h(),
                            .width = p.pooled_w(),
                            .vertical_samples = p.samples_h(),
                            .horizontal_samples = p.samples_w(),
                            .scale = p.scale(),
                            .offset = p.offset(),
                            .least_size = 0,
                            .extends_edge = false};
  const Var regions = as_float(op, 1);
  const Var images = cast(squeeze(slice(regions, 1, 0, 1), {1}), DType::i64);
  emit_pooled(op, op.add(align, {as_float(op, 0), slice(regions, 1, 1, 5), images}));
}

void deformable_roi_pooling(Lowering& op) {
  const auto& p = op.param<fb::DeformablePsRoiPooling>();
  const ops::DeformableRegionPool pool{
      p.scale(), p.offset_scale(), {p.pooled_h(), p.pooled_w()}, p.samples()};
  Var shifts;
  if (!p.ignores_offsets()) {
    // MegEngine reads the start of this tensor as squares of part_size, whatever its shape.
    const Var shape =
        concat({extents(op.input(2), 0, 2), ints(op.builder(), {p.part_size(), p.part_size()})}, 0);
    const Var size = reduce(Reduction::product, shape, {});
    shifts = reshape(
        op.add(ops::Slice{}, {reshape(as_float(op, 2), {-1}), ints(op.builder(), {0}), size}),
        shape);
  }
  emit_pooled(op, op.add(pool, {as_float(op, 0), as_float(op, 1), shifts}));
}

void nms_keep(Lowering& op) {
  const auto& p = op.param<fb::NmsKeep>();
  const ops::NmsKeep keep{p.iou_threshold(), p.max_output()};
  for (const Var result : op.builder().add(keep, {as_float(op, 0)}, 2))
    op.emit({result, {DType::i32}});
}

constexpr Rule kDetectionRules[] = {
    {"DeformablePSROIPoolingForward", deformable_roi_pooling},
    {"NMSKeepMGB", nms_keep},
    {"ROIAlignV1", roi_align},
    {"ROIPooling", roi_pooling},
};

}  // namespace

Rules detection_rules() { return selected_rules<"mge", kDetectionRules>(); }

}  // namespace wrenlite::formats::mge
