#include "dnn/reference/unary_float.h"

namespace wrenlite::dnn::formula {

double activate(const Activation& activation, double x) { return unary_float(activation, x); }

}  // namespace wrenlite::dnn::formula
