#pragma once

#include "dnn/cpu/axis_loops.h"
#include "dnn/cpu/micro/loops.h"

/// The entries of AxisLoops, for one instruction set.
namespace wrenlite::dnn::cpu::WRENLITE_ISA {

void reduce_double_rows(Reduction reduction, const double* x, double* y, int64_t rows,
                        int64_t columns);
void softmax_rows(Source x, Target y, int64_t rows, int64_t columns, bool logarithm);
void softmax_columns(Source x, Target y, int64_t rows, int64_t columns, bool logarithm);
void row_moments(Source x, int64_t rows, int64_t columns, float* means, float* squares);
void column_moments(Source x, int64_t rows, int64_t columns, float* means, float* squares);
void standardize(Source x, const Standardization& terms, Source addend,
                 const Activation& activation, Target y, int64_t rows, int64_t columns);
extern const KeyLoops<int32_t> kNarrowKeyLoops;
extern const KeyLoops<int64_t> kWideKeyLoops;

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
