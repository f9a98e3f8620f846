#include "formats/mge/image_format.h"

#include "formats/mge/shape_arithmetic.h"
#include "ops/megengine/blocked_layout.h"
#include "ops/shape/pad.h"

namespace wrenlite::formats::mge {
namespace {

/// {N, groups, C / groups, H, W}
Var split_groups(Var x, int64_t groups) {
  return reshape(x,
                 concat({extents(x, 0, 1), ints(x.builder(), {groups, -1}), extents(x, 2, 4)}, 0));
}

Var merge_groups(Var x) {
  return reshape(x, concat({extents(x, 0, 1), ints(x.builder(), {-1}), extents(x, 3, 5)}, 0));
}

}  // namespace

int64_t channel_block(fb::Format format) {
  using enum fb::Format;
  switch (format) {
    case NCHW:
    case NHWC: return 0;
    case NCHW4:
    case NCHW44:
    case NCHW44_DOT: return 4;
    case NCHW8:
    case NCHW88: return 8;
    case NCHW32: return 32;
    case NCHW64: return 64;
    default: refuse("the layout", format, EnumNameFormat(format));
  }
}

void require_nchw(fb::Format format) {
  if (format != fb::Format::NCHW) refuse("the layout", format, EnumNameFormat(format));
}

Var to_nchw(Var image, fb::Format format) {
  if (channel_block(format) > 0) return image.builder().add(ops::UnpackChannels{}, {image});
  return format == fb::Format::NHWC ? transpose(image, {0, 3, 1, 2}) : image;
}

Var from_nchw(Var image, fb::Format format) {
  const int64_t block = channel_block(format);
  if (block > 0) return image.builder().add(ops::PackChannels{block}, {image});
  return format == fb::Format::NHWC ? transpose(image, {0, 2, 3, 1}) : image;
}

Var pack_with_zeros(Var image, fb::Format format, int64_t groups) {
  Builder& builder = image.builder();
  const Var grouped = split_groups(image, groups);
  const Var missing =
      binary(BinaryFunction::mod, -extents(grouped, 2, 3), ints(builder, {channel_block(format)}));
  const Var pads = concat({ints(builder, {0}), missing}, 0);
  return from_nchw(merge_groups(builder.add(ops::Pad{}, {grouped, pads, {}, ints(builder, {2})})),
                   format);
}

Var unpack_and_trim(Var image, fb::Format format, int64_t channels, int64_t groups) {
  const Var plain = to_nchw(image, format);
  if (channels == 0) return plain;
  return merge_groups(slice(split_groups(plain, groups), 2, 0, channels / groups));
}

}  // namespace wrenlite::formats::mge
