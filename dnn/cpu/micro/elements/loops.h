#pragma once

#include "dnn/cpu/element_loops.h"
#include "dnn/cpu/micro/vector.h"

/// The entries of ElementLoops, for one instruction set.
namespace wrenlite::dnn::cpu::WRENLITE_ISA {

void rare_unary(const Activation& activation, Source x, Target y, int64_t rows, int64_t columns);
void rare_binary(BinaryFunction function, BinarySource a, BinarySource b, Target y, int64_t rows,
                 int64_t columns);
void activate_doubles(const Activation& activation, const double* x, double* y, int64_t count);
void typed_unary(const Activation& activation, DType dtype, const void* x, void* y, int64_t count);
void typed_binary(BinaryFunction function, DType dtype, const void* a, const void* b, void* y,
                  int64_t count);
void select_elements(int64_t element_bytes, const void* condition, const void* a, const void* b,
                     void* y, int64_t count);
void quantize_elements(DType dtype, Ties ties, const float* x, const float* scale,
                       const void* zero_point, void* y, int64_t count);
void dequantize_elements(DType dtype, const void* x, const float* scale, const void* zero_point,
                         float* y, int64_t count);
void cast_elements(DType from, DType to, const void* x, void* y, int64_t count);
void copy_rows(const MoveArgs& args);
void fill_rows(const MoveArgs& args, int64_t element_bytes);
void transpose_elements(const MoveArgs& args, int64_t element_bytes);
void shuffle_elements(const MoveArgs& args, const Shuffle& shuffle);

/// y = function(x), for columns that make whole vectors. No extent is 0.
template <class Function>
HWY_INLINE void map_vectors(Source x, Target y, int64_t rows, int64_t columns,
                            const Function& function) {
  do {
    int64_t i = 0;
    do {
      hn::StoreU(function(hn::LoadU(kTag, x.data + i)), kTag, y.data + i);
    } while ((i += kLanes) < columns);
    x.data += x.pitch;
    y.data += y.pitch;
  } while (--rows > 0);
}

/// `result`, with formula(a, b) in the lanes of `mask`. It is for arguments that are too rare to be
/// worth vector code.
template <class D, class Formula>
HWY_INLINE hn::Vec<D> with_scalar_lanes(D d, hn::Vec<D> result, hn::Mask<D> mask, hn::Vec<D> a,
                                        hn::Vec<D> b, const Formula& formula) {
  if (HWY_LIKELY(hn::AllFalse(d, mask))) return result;
  HWY_ALIGN hn::TFromD<D> left[hn::MaxLanes(d)];
  HWY_ALIGN hn::TFromD<D> right[hn::MaxLanes(d)];
  hn::Store(a, d, left);
  hn::Store(b, d, right);
  constexpr size_t kCount = hn::MaxLanes(D());
  _Pragma("GCC unroll 1") for (size_t i = 0; i < kCount; ++i) left[i] = formula(left[i], right[i]);
  return hn::IfThenElse(mask, hn::Load(d, left), result);
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
