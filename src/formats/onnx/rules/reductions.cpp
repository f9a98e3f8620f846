#include <cmath>

#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/math/determinant.h"
#include "ops/reduction/cumprod.h"
#include "ops/reduction/cumsum.h"
#include "ops/reduction/ranking.h"
#include "ops/reduction/reduce.h"

namespace wrenlite::formats::onnx {
namespace {

using U = UnaryFunction;

/// The axes and options of a Reduce* node.
class Reducer {
 public:
  /// `axes_opset` is the version in which the axes became an input.
  explicit Reducer(NodeReader& n, int64_t axes_opset = 18)
      : axes_(n.list_or_input("axes", 1, axes_opset)), keep_dims_(n.flag("keepdims", true)) {
    const bool may_be_empty = !axes_ || !axes_.constant() || axes_.constant().size() == 0;
    if (!n.flag("noop_with_empty_axes") || !may_be_empty) return;
    // To ops::Reduce no axes mean all. A new first axis keeps the list from being empty.
    adds_axis_ = true;
    const Var given = axes_ ? axes_ : ints(n.builder(), {});
    const Var is_negative = binary(BinaryFunction::less, given, scalar_like(given, 0));
    axes_ = concat({ints(n.builder(), {0}), where(is_negative, given, given + 1)}, 0);
  }

  Var operator()(Reduction reduction, Var x) const { return apply(reduction, x, keep_dims_); }

  Var apply(Reduction reduction, Var x, bool keep_dims) const {
    if (adds_axis_) x = unsqueeze(x, {0});
    const Var y = x.builder().add(ops::Reduce{reduction, keep_dims}, {x, axes_});
    return adds_axis_ && keep_dims ? squeeze(y, {0}) : y;
  }

 private:
  Var axes_;
  bool keep_dims_;
  bool adds_axis_ = false;
};

template <Reduction reduction>
void reduces(NodeReader& n) {
  n.gives(Reducer(n, reduction == Reduction::sum ? 13 : 18)(reduction, n.input(0)));
}

void sum_of(NodeReader& n, U term) { n.gives(Reducer(n)(Reduction::sum, unary(term, n.input(0)))); }

void function_of_sum(NodeReader& n, U function, Var terms) {
  n.gives(cast_like(unary(function, Reducer(n)(Reduction::sum, terms)), n.input(0)));
}

void log_sum_exp(NodeReader& n) {
  const Reducer reducer(n);
  const Var x = to_float(n.input(0));
  const Var largest = reducer.apply(Reduction::max, x, true);
  const Var is_finite =
      binary(BinaryFunction::less, unary(U::abs, largest), scalar_like(x, HUGE_VAL));
  const Var shift = where(is_finite, largest, scalar_like(x, 0));
  const Var sum = reducer(Reduction::sum, unary(U::exp, x - shift));
  n.gives(cast_like(unary(U::log, sum) + reshape_to(shift, shape_of(sum)), n.input(0)));
}

void arg_extreme(NodeReader& n, bool largest) {
  const bool last = n.flag("select_last_index");
  n.becomes(ops::ArgExtreme{n.integer("axis", 0), largest, n.flag("keepdims", true), last, last},
            1);
}

template <class Op>
void running(NodeReader& n) {
  n.becomes(Op{n.flag("exclusive"), n.flag("reverse")}, 2);
}

void top_k(NodeReader& n) {
  n.disregard("sorted");  // A sorted result serves either way.
  const Var k = n.opset() >= 10 ? n.input(1) : scalar(n, n.integer("k"));
  n.becomes(ops::TopK{n.integer("axis", -1), n.flag("largest", true)}, {n.input(0), k});
}

constexpr Rule kReductionsRules[] = {
    {"ArgMax", [](NodeReader& n) { arg_extreme(n, true); }},
    {"ArgMin", [](NodeReader& n) { arg_extreme(n, false); }},
    {"CumProd", running<ops::CumProd>},
    {"CumSum", running<ops::CumSum>},
    {"Det", [](NodeReader& n) { n.becomes(ops::Determinant{}, 1); }},
    {"ReduceL1", [](NodeReader& n) { sum_of(n, U::abs); }},
    {"ReduceL2",
     [](NodeReader& n) { function_of_sum(n, U::sqrt, unary(U::square, to_float(n.input(0)))); }},
    {"ReduceLogSum", [](NodeReader& n) { function_of_sum(n, U::log, to_float(n.input(0))); }},
    {"ReduceLogSumExp", log_sum_exp},
    {"ReduceMax", reduces<Reduction::max>},
    {"ReduceMean", reduces<Reduction::mean>},
    {"ReduceMin", reduces<Reduction::min>},
    {"ReduceProd", reduces<Reduction::product>},
    {"ReduceSum", reduces<Reduction::sum>},
    {"ReduceSumSquare", [](NodeReader& n) { sum_of(n, U::square); }},
    {"TopK", top_k},
};

}  // namespace

Rules reduction_rules() { return selected_rules<"onnx", kReductionsRules>(); }

}  // namespace wrenlite::formats::onnx
