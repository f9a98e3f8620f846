#pragma once

#include "dnn/core/along_axis.h"
#include "dnn/core/elementwise.h"
#include "graph/builder.h"

/// Shorthands that add one operator to the builder of their arguments. None needs to know types,
/// so importers can use them as well as composite operators.
namespace wrenlite {

using dnn::Activation;
using dnn::BinaryFunction;
using dnn::Reduction;
using dnn::UnaryFunction;

/// A constant int64 vector.
Var ints(Builder& builder, const Dims& values);
/// A constant of rank 0 with the element type of `like`.
Var scalar_like(Var like, double value);

Var unary(UnaryFunction function, Var x, float alpha = 0, float beta = 0);
Var binary(BinaryFunction function, Var a, Var b);
Var where(Var condition, Var if_true, Var if_false);
Var cast(Var x, DType to);
Var cast_like(Var x, Var like);

inline Var operator-(Var x) { return unary(UnaryFunction::neg, x); }
inline Var operator+(Var a, Var b) { return binary(BinaryFunction::add, a, b); }
inline Var operator-(Var a, Var b) { return binary(BinaryFunction::sub, a, b); }
inline Var operator*(Var a, Var b) { return binary(BinaryFunction::mul, a, b); }
inline Var operator/(Var a, Var b) { return binary(BinaryFunction::div, a, b); }
inline Var operator+(Var a, double b) { return a + scalar_like(a, b); }
inline Var operator-(Var a, double b) { return a - scalar_like(a, b); }
inline Var operator*(Var a, double b) { return a * scalar_like(a, b); }
inline Var operator/(Var a, double b) { return a / scalar_like(a, b); }
inline Var operator-(double a, Var b) { return scalar_like(b, a) - b; }

/// One extent may be -1.
Var reshape(Var x, const Shape& shape);
Var squeeze(Var x, const Dims& axes);
Var unsqueeze(Var x, const Dims& axes);
Var transpose(Var x, const Dims& permutation);
Var broadcast_to(Var x, const Shape& shape);
/// As x[begin:end:step] in Python, along one axis.
Var slice(Var x, int64_t axis, int64_t begin, int64_t end, int64_t step = 1);
Var concat(const std::vector<Var>& parts, int64_t axis);
Var gather(Var x, Var indices, int64_t axis);
Var shape_of(Var x);

/// No axes mean all of them.
Var reduce(Reduction reduction, Var x, const Dims& axes, bool keep_dims = true);
Var matmul(Var a, Var b);
Var softmax(Var x, int64_t axis);

}  // namespace wrenlite
