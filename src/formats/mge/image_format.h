#pragma once

#include "formats/mge/lowering.h"

namespace wrenlite::formats::mge {

/// The number of channels in a block of this format, or 0 if it has no blocks.
int64_t channel_block(fb::Format format);

void require_nchw(fb::Format format);

/// Our operators take images as {N, C, H, W}, wherever their elements lie in memory.
Var to_nchw(Var image, fb::Format format);
Var from_nchw(Var image, fb::Format format);

/// As from_nchw() for a format with blocks, but fills the last block of each group with zeros.
Var pack_with_zeros(Var image, fb::Format format, int64_t groups = 1);
/// The way back. It keeps all channels if `channels` is 0.
Var unpack_and_trim(Var image, fb::Format format, int64_t channels, int64_t groups);

}  // namespace wrenlite::formats::mge
