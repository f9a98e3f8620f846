#include <cstring>

#include "dnn/core/budget.h"
#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/reference/image_kernels.h"

namespace wrenlite::dnn {
namespace {

class TapReader {
 public:
  explicit TapReader(const AxisTaps& axis)
      : count_(axis.taps()),
        indices_(axis.indices ? axis.indices.elements<int64_t>().data() : nullptr),
        weights_(axis.weights ? axis.weights.elements<float>().data() : nullptr) {}

  int64_t count() const { return count_; }
  int64_t index(int64_t output, int64_t tap) const {
    return indices_ != nullptr ? indices_[output * count_ + tap] : output;
  }
  double weight(int64_t output, int64_t tap) const {
    return weights_ != nullptr ? weights_[output * count_ + tap] : 1;
  }

 private:
  int64_t count_;
  const int64_t* indices_;
  const float* weights_;
};

void resize_images(const ResizeProblem& p, const Frame& frame) {
  const TapReader rows(p.rows);
  const TapReader columns(p.columns);
  const int64_t size = element_bytes(p.dtype);
  for (int64_t pixel = 0; pixel < p.images * p.rows.output * p.columns.output; ++pixel) {
    checkpoint();
    const int64_t image = pixel / p.columns.output / p.rows.output;
    const int64_t i = pixel / p.columns.output % p.rows.output;
    const int64_t j = pixel % p.columns.output;
    const auto source = [&](int64_t s, int64_t t) {
      const int64_t line = image * p.rows.input + rows.index(i, s);
      return (line * p.columns.input + columns.index(j, t)) * p.channels;
    };
    if (!p.columns.weights) {
      std::memcpy(frame.out<std::byte>(0) + pixel * p.y_pitch * size,
                  frame.in<std::byte>(0) + source(0, 0) * size, p.channels * size);
      continue;
    }
    for (int64_t c = 0; c < p.channels; ++c) {
      double sum = 0;
      for (int64_t s = 0; s < rows.count(); ++s) {
        for (int64_t t = 0; t < columns.count(); ++t) {
          const int64_t at = source(s, t) + c;
          const double x = p.dtype == DType::u8 ? frame.in<uint8_t>(0)[at] : frame.in<float>(0)[at];
          sum += rows.weight(i, s) * columns.weight(j, t) * x;
        }
      }
      frame.out<float>(0)[pixel * p.y_pitch + c] = static_cast<float>(sum);
    }
  }
}

}  // namespace

Kernel ReferenceImageKernels::resize(const ResizeProblem& problem, int /*threads*/) const {
  require_resize_user();
  return {[problem](const Frame& frame) { resize_images(problem, frame); }};
}

}  // namespace wrenlite::dnn
