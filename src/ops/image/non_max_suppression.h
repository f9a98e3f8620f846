#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// For each image and class, takes boxes from the highest score down, passing over those that
/// overlap one already taken.
///
/// Inputs: boxes {images, count, 4}, scores {images, classes, count}, the most boxes to take per
/// class (int64), the intersection over union above which boxes overlap, optional score that a box
/// must exceed. Gives int64 {taken, 3}: image, class and box.
struct NonMaxSuppression {
  static constexpr std::string_view name = "NonMaxSuppression";
  enum Input : size_t { kBoxes, kScores, kLimit, kOverlap, kLeastScore };
  /// Whether a box is its centre and size, not two opposite corners.
  bool centred_boxes = false;

  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
