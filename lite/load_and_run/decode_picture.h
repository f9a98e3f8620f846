#pragma once

#include <string_view>
#include <vector>

namespace wrenlite::tool {

/// Rows of pixels, each grey or else red, green and blue, from 0 to 1.
struct Pixels {
  int height = 0;
  int width = 0;
  int channels = 0;
  std::vector<float> values;
};

/// Binary PPM or PGM.
bool is_netpbm(std::string_view file);
/// An alpha channel is dropped.
Pixels decode_picture(std::string_view file);

}  // namespace wrenlite::tool
