#pragma once

#include "dnn/core/indexing.h"
#include "dnn/reference/formulas.h"

namespace wrenlite::dnn {

template <class T>
T combined(Combine combine, T element, T update) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  switch (combine) {
    case Combine::add: return Wrapping{} + element + update;
    case Combine::mul: return Wrapping{1} * element * update;
    case Combine::max: return formula::maximum(element, update);
    case Combine::min: return formula::minimum(element, update);
    default: return update;
  }
}

/// As visit_dtype(), but the types that a scatter only moves are unsigned integers of their size.
template <class Visitor>
auto visit_scatter_type(DType dtype, const Visitor& visitor) {
  if (dtype == DType::f32) return visitor.template operator()<float>();
  if (dtype == DType::f64) return visitor.template operator()<double>();
  if (dtype == DType::i64) return visitor.template operator()<int64_t>();
  return visit_element_size(dtype, visitor);
}

}  // namespace wrenlite::dnn
