#include "dnn/reference/unary_float.h"

namespace wrenlite::dnn::formula {

double activate(const Activation& activation, double x) { return unary_float(activation, x); }

double combine(BinaryFunction function, double a, double b) { return binary_float(function, a, b); }

int64_t combine_integers(BinaryFunction function, bool are_signed, int64_t a, int64_t b) {
  return are_signed ? binary_integer(function, a, b) : binary_integer<uint64_t>(function, a, b);
}

}  // namespace wrenlite::dnn::formula
