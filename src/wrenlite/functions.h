#pragma once

#include "ops/expr.h"
#include "ops/image/optical_flow.h"
#include "ops/layers/conv.h"
#include "ops/layers/normalization.h"
#include "ops/layers/pool.h"
#include "ops/reduction/cumsum.h"
#include "ops/reduction/ranking.h"

/// Names for graphs that are written by hand, beyond those of ops/expr.h.
namespace wrenlite {

inline Var abs(Var x) { return unary(UnaryFunction::abs, x); }
inline Var exp(Var x) { return unary(UnaryFunction::exp, x); }
inline Var log(Var x) { return unary(UnaryFunction::log, x); }
inline Var relu(Var x) { return unary(UnaryFunction::relu, x); }
inline Var sigmoid(Var x) { return unary(UnaryFunction::sigmoid, x); }
inline Var sqrt(Var x) { return unary(UnaryFunction::sqrt, x); }
inline Var tanh(Var x) { return unary(UnaryFunction::tanh, x); }

inline Var operator+(double a, Var b) { return b + a; }
inline Var operator*(double a, Var b) { return b * a; }
inline Var operator/(double a, Var b) { return scalar_like(b, a) / b; }
inline Var operator<(Var a, Var b) { return binary(BinaryFunction::less, a, b); }
inline Var operator>(Var a, Var b) { return binary(BinaryFunction::less, b, a); }
inline Var operator<(Var a, double b) { return a < scalar_like(a, b); }
inline Var operator>(Var a, double b) { return a > scalar_like(a, b); }

/// These remove the axes. No axes mean all of them.
inline Var sum(Var x, const Dims& axes = {}) { return reduce(Reduction::sum, x, axes, false); }
inline Var mean(Var x, const Dims& axes = {}) { return reduce(Reduction::mean, x, axes, false); }

/// The extent of one axis, as an int64 of rank 0.
inline Var extent(Var x, int64_t axis) {
  return gather(shape_of(x), x.builder().constant(Tensor::scalar(axis)), 0);
}

inline Var log_softmax(Var x, int64_t axis) {
  return x.builder().add(ops::Softmax{axis, true}, {x});
}

/// The bias may be absent.
inline Var conv(Var x, Var weights, Var bias = {}, const ops::WindowSpec& window = {},
                int64_t groups = 1) {
  return x.builder().add(ops::Conv{window, groups}, {x, weights, bias});
}

inline Var max_pool(Var x, const Dims& kernel, const ops::WindowSpec& window) {
  return x.builder().add(ops::Pool{dnn::PoolMode::max, kernel, window}, {x});
}

inline Var optical_flow(Var frames, ops::FlowEffort effort = ops::FlowEffort::medium) {
  return frames.builder().add(ops::OpticalFlow{effort}, {frames});
}

inline Var argmax(Var x, int64_t axis) {
  return x.builder().add(ops::ArgExtreme{axis, true, false}, {x});
}
inline Var argmin(Var x, int64_t axis) {
  return x.builder().add(ops::ArgExtreme{axis, false, false}, {x});
}

struct Ranked {
  Var values;
  Var indices;
};

inline Ranked argsort(Var x, int64_t axis = -1, bool descending = false) {
  const std::vector<Var> outputs = x.builder().add(ops::Argsort{axis, descending}, {x}, 2);
  return {outputs[0], outputs[1]};
}

inline Ranked top_k(Var x, int64_t k, int64_t axis = -1) {
  const std::vector<Var> outputs = x.builder().add(ops::TopK{axis}, {x, ints(x.builder(), {k})}, 2);
  return {outputs[0], outputs[1]};
}

inline Var cumsum(Var x, int64_t axis, const ops::CumSum& how = {}) {
  return x.builder().add(how, {x, ints(x.builder(), {axis})});
}

}  // namespace wrenlite
