#pragma once

#include <string_view>

#include "lite/load_and_run/decode_picture.h"

namespace wrenlite::tool {

/// Turns and mirrors the pixels of a JPEG or PNG file as its EXIF data asks, as picture viewers do.
Pixels upright(Pixels stored, std::string_view file);

}  // namespace wrenlite::tool
