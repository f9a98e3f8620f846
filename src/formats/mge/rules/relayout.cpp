#include "dnn/core/selection.h"
#include "formats/mge/image_format.h"
#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"
#include "ops/shape/pad.h"

namespace wrenlite::formats::mge {
namespace {

using fb::Format;

/// {N, groups, C / groups, H, W}
Var split_groups(Var x, int64_t groups) {
  return reshape(x,
                 concat({extents(x, 0, 1), ints(x.builder(), {groups, -1}), extents(x, 2, 4)}, 0));
}

Var merge_groups(Var x) {
  return reshape(x, concat({extents(x, 0, 1), ints(x.builder(), {-1}), extents(x, 3, 5)}, 0));
}

/// Fills the last block of each group with zeros.
Var pack(Var x, Format format, int64_t groups = 1) {
  Builder& builder = x.builder();
  const Var grouped = split_groups(x, groups);
  const Var missing =
      binary(BinaryFunction::mod, -extents(grouped, 2, 3), ints(builder, {channel_block(format)}));
  const Var pads = concat({ints(builder, {0}), missing}, 0);
  return from_nchw(merge_groups(builder.add(ops::Pad{}, {grouped, pads, {}, ints(builder, {2})})),
                   format);
}

/// Keeps all channels if `channels` is 0.
Var unpack(Var x, Format format, int64_t channels = 0, int64_t groups = 1) {
  const Var plain = to_nchw(x, format);
  if (channels == 0) return plain;
  return merge_groups(slice(split_groups(plain, groups), 2, 0, channels / groups));
}

Var relayout(Var x, const fb::RelayoutFormat& p) {
  using enum fb::RelayoutMode;
  require(p.groups() > 0, "there must be at least one group");
  switch (p.mode()) {
    case NCHW_NHWC: return from_nchw(x, Format::NHWC);
    case NHWC_NCHW: return to_nchw(x, Format::NHWC);
    case NCHW4_CHWN4: return transpose(x, {1, 2, 3, 0, 4});
    case CHWN4_NCHW4: return transpose(x, {3, 0, 1, 2, 4});
    case NCHW_NCHW88: return pack(x, Format::NCHW88);
    case NCHW88_NCHW: return unpack(x, Format::NCHW88);
    case NCHW_NCHW4_IC_SMALL:
    case NCHW_NCHW4_IC_SMALL_WEIGHT: return pack(x, Format::NCHW4);
    case NCHW_NCHW4: return pack(x, Format::NCHW4, p.groups());
    case NCHW4_NCHW: return unpack(x, Format::NCHW4, p.channels(), p.groups());
    default: refuse("the mode", p.mode(), EnumNameRelayoutMode(p.mode()));
  }
}

/// It can also change the type. Plain bytes are centred first: that is how fuse_preprocess
/// subtracts 128.
void relayout_format(Lowering& op) {
  Variable x = op.variable(0);
  const ElementType type = op.output_type(x.type);
  if (type != x.type && x.type == ElementType{DType::u8}) x.type.quantization = {1, 128};
  if (type != x.type) x = convert(real_values(x), type);
  op.emit({relayout(x.var, op.param<fb::RelayoutFormat>()), type});
}

constexpr Rule kRelayoutRules[] = {{"RelayoutFormatV1", relayout_format}};

}  // namespace

Rules relayout_rules() { return selected_rules<"mge", kRelayoutRules>(); }

}  // namespace wrenlite::formats::mge
