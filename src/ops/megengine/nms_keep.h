#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Non-maximum suppression with a result of fixed size. Inputs: boxes {B, N, 4} as x0, y0, x1, y1,
/// best first. Gives the int32 indices of those that overlap no better kept box by more than the
/// threshold, {B, max_output} padded with the last one, and how many there are, {B}.
struct NmsKeep {
  static constexpr std::string_view name = "NmsKeep";
  float iou_threshold = 0;
  int64_t max_output = 0;

  bool operator==(const NmsKeep&) const = default;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
