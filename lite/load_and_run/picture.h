#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace wrenlite::tool {

struct PictureOptions {
  std::optional<int> shorter_side;
  std::optional<float> white;
  /// Empty, one for all channels, or one for each in the order that the model gets them.
  std::vector<float> mean;
  std::vector<float> deviation;
  bool bgr = false;

  bool operator==(const PictureOptions&) const = default;
};

/// PNG, JPEG, or binary PPM or PGM.
bool is_picture(std::string_view file);

/// The picture with the size, channels, order of axes and element type that `input` declares.
Tensor read_picture(std::string_view file, const Declaration& input, const PictureOptions& options);

}  // namespace wrenlite::tool
