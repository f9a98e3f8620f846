#include "formats/mge/image_format.h"

#include "ops/megengine/blocked_layout.h"

namespace wrenlite::formats::mge {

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

}  // namespace wrenlite::formats::mge
