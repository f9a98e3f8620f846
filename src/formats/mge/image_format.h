#pragma once

#include "formats/mge/lowering.h"

namespace wrenlite::formats::mge {

/// The number of channels in a block of this format, or 0 if it has no blocks.
int64_t channel_block(fb::Format format);

void require_nchw(fb::Format format);

/// Our operators take images as {N, C, H, W}, wherever their elements lie in memory.
Var to_nchw(Var image, fb::Format format);
Var from_nchw(Var image, fb::Format format);

}  // namespace wrenlite::formats::mge
