#include "dnn/cpu/micro/axes/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

void reduce_double_rows(Reduction reduction, const double* x, double* y, int64_t rows,
                        int64_t columns) {
  const hn::ScalableTag<double> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t last = columns - lanes;
  const int64_t whole = (columns - 1) / lanes * lanes;
  for (int64_t row = 0; row < rows; ++row, x += columns) {
    // The last vector overlaps the one before it.
    auto total = hn::LoadU(d, x + last);
    if (reduction == Reduction::sum || reduction == Reduction::mean) {
      total = hn::IfThenZeroElse(hn::FirstN(d, whole - last), total);
      for (int64_t i = 0; i < whole; i += lanes) total += hn::LoadU(d, x + i);
      y[row] = hn::GetLane(hn::SumOfLanes(d, total));
      if (reduction == Reduction::mean) y[row] /= static_cast<double>(columns);
      continue;
    }
    const auto sign = hn::Set(d, reduction == Reduction::min ? -0.0 : 0.0);
    auto is_nan = hn::IsNaN(total);
    total = hn::Xor(total, sign);
    for (int64_t i = 0; i < whole; i += lanes) {
      const auto next = hn::LoadU(d, x + i);
      is_nan = hn::Or(is_nan, hn::IsNaN(next));
      total = hn::Max(total, hn::Xor(next, sign));
    }
    y[row] = hn::AllFalse(d, is_nan) ? hn::GetLane(hn::Xor(hn::MaxOfLanes(d, total), sign))
                                     : __builtin_nan("");
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
