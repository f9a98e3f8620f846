#pragma once

#include "dnn/core/fused.h"
#include "dnn/core/kernel.h"

namespace wrenlite::dnn {

/// Finds the matrices of each head of each batch entry.
class AttentionBatches {
 public:
  struct Matrices {
    const float* q;
    const float* k;
    const float* v;
    const float* mask;
    float* y;
  };

  explicit AttentionBatches(const AttentionProblem& p) : shape_(batch_layout(p.y).shape) {
    for (size_t i = 0; const Layout* operand : {&p.q, &p.k, &p.v, &p.mask, &p.y}) {
      strides_[i++] = batch_layout(*operand).broadcast_strides(shape_);
    }
  }

  int64_t count() const { return shape_.product(); }

  Matrices locate(const Frame& frame, int64_t batch) const {
    std::array<int64_t, 5> at{};
    for (int axis = shape_.rank() - 1; axis >= 0; batch /= shape_[axis--]) {
      for (size_t i = 0; i < at.size(); ++i) at[i] += batch % shape_[axis] * strides_[i][axis];
    }
    return {frame.in<float>(0) + at[0], frame.in<float>(1) + at[1], frame.in<float>(2) + at[2],
            frame.in<float>(3) + at[3], frame.out<float>(0) + at[4]};
  }

 private:
  Shape shape_;
  std::array<Strides, 5> strides_;
};

}  // namespace wrenlite::dnn
