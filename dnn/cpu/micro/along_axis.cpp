#include "dnn/cpu/micro/axes/fold.h"
#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

template <class Visit>
void visit_fold(Reduction reduction, const Visit& visit) {
  if (reduction == Reduction::max) return visit(Extreme<true>());
  if (reduction == Reduction::min) return visit(Extreme<false>());
  visit(Sum());
}

float divisor_of(Reduction reduction, int64_t length) {
  return reduction == Reduction::mean ? static_cast<float>(length) : 1;
}

}  // namespace

void reduce_rows(Reduction reduction, Source x, float* y, int64_t rows, int64_t columns) {
  visit_fold(reduction, [&]<class Fold>(Fold) {
    fold_rows<Fold, 4>(rows, columns, elements_of(x), y, divisor_of(reduction, columns));
  });
}

void reduce_columns(Reduction reduction, Source x, float* y, int64_t rows, int64_t columns) {
  visit_fold(reduction, [&]<class Fold>(Fold) {
    fold_columns<Fold, 2>(rows, columns, elements_of(x), y, divisor_of(reduction, rows));
  });
}

void blend_rows(Source x, const int64_t* indices, const float* weights, int64_t taps, float* y,
                int64_t columns) {
  for_each_vector(columns, [&](int64_t c, auto lanes) WRENLITE_INLINE_LAMBDA {
    Vec sum = zero();
    for (int64_t t = 0; t < taps; ++t)
      sum = hn::MulAdd(splat(weights[t]), lanes.load(x.data + indices[t] * x.pitch + c), sum);
    lanes.store(sum, y + c);
  });
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
