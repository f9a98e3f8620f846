#pragma once

#include <algorithm>
#include <array>

#include "dnn/core/image_kernels.h"

namespace wrenlite::dnn {

inline constexpr int64_t kBoxSize = 4;

struct Box {
  std::array<float, 2> low;
  std::array<float, 2> high;

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
};

inline Box scored_box(const ScoredNmsProblem& problem, const float* v) {
  if (problem.centred_boxes)
    return {{v[0] - v[2] / 2, v[1] - v[3] / 2}, {v[0] + v[2] / 2, v[1] + v[3] / 2}};
  return {{std::min(v[0], v[2]), std::min(v[1], v[3])},
          {std::max(v[2], v[0]), std::max(v[3], v[1])}};
}

}  // namespace wrenlite::dnn
