#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: x, a float32 error with one element. Gives x, but fails the run unless the error is
/// from 0 to `tolerance`.
struct AssertWithin {
  static constexpr std::string_view name = "AssertWithin";
  float tolerance = 0;

  bool operator==(const AssertWithin&) const = default;
  void infer(InferContext& context) const;
  dnn::Kernel bind(const BindContext& context) const;
};

}  // namespace wrenlite::ops
