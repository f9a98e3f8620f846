#include "dnn/core/selection.h"
#include "formats/mge/image_format.h"
#include "formats/mge/operator_table.h"

namespace wrenlite::formats::mge {
namespace {

using fb::Format;

Var relayout(Var x, const fb::RelayoutFormat& p) {
  using enum fb::RelayoutMode;
  require(p.groups() > 0, "there must be at least one group");
  switch (p.mode()) {
    case NCHW_NHWC: return from_nchw(x, Format::NHWC);
    case NHWC_NCHW: return to_nchw(x, Format::NHWC);
    case NCHW4_CHWN4: return transpose(x, {1, 2, 3, 0, 4});
    case CHWN4_NCHW4: return transpose(x, {3, 0, 1, 2, 4});
    case NCHW_NCHW88: return pack_with_zeros(x, Format::NCHW88);
    case NCHW88_NCHW: return to_nchw(x, Format::NCHW88);
    case NCHW_NCHW4_IC_SMALL:
    case NCHW_NCHW4_IC_SMALL_WEIGHT: return pack_with_zeros(x, Format::NCHW4);
    case NCHW_NCHW4: return pack_with_zeros(x, Format::NCHW4, p.groups());
    case NCHW4_NCHW: return unpack_and_trim(x, Format::NCHW4, p.channels(), p.groups());
    default: refuse("the mode", p.mode(), EnumNameRelayoutMode(p.mode()));
  }
}

/// It can also change the type.
void relayout_format(Lowering& op) {
  const ElementType type = op.output_type(op.type(0));
  Variable x = centred_for(op.variable(0), type);
  if (type != x.type) x = convert(real_values(x), type);
  op.emit({relayout(x.var, op.param<fb::RelayoutFormat>()), type});
}

constexpr Rule kRelayoutRules[] = {{"RelayoutFormatV1", relayout_format}};

}  // namespace

Rules relayout_rules() { return selected_rules<"mge", kRelayoutRules>(); }

}  // namespace wrenlite::formats::mge
