#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/nonzero.h"
#include "ops/indexing/one_hot.h"
#include "ops/indexing/scatter.h"
#include "ops/indexing/unique.h"

namespace wrenlite::formats::onnx {
namespace {

using B = BinaryFunction;

ops::Combine read_reduction(NodeReader& n) {
  return n.choice("reduction", ops::Combine::replace, {"none", "add", "mul", "max", "min"});
}

void scatter_elements(NodeReader& n) {
  n.becomes(ops::ScatterElements{n.integer("axis", 0), read_reduction(n)}, 3);
}

/// Without an axis, Compress and Unique work on all elements as a vector.
Var flat_unless_axis(NodeReader& n) {
  return n.has("axis") ? n.input(0) : reshape(n.input(0), {-1});
}

void compress(NodeReader& n) {
  const Var chosen = squeeze(n.builder().add(ops::NonZero{}, {n.input(1)}), {0});
  n.gives(gather(flat_unless_axis(n), chosen, n.integer("axis", 0)));
}

void unique(NodeReader& n) {
  const Var x = flat_unless_axis(n);
  const ops::Unique op{n.integer("axis", 0), n.flag("sorted", true)};
  const std::vector<Var> results = n.builder().add(op, {x}, 3);
  n.gives(gather(x, results[0], op.axis));
  for (const Var result : results) n.gives(result);
}

void reverse_sequence(NodeReader& n) {
  const int64_t time_axis = n.integer("time_axis", 0);
  require_supported(time_axis == 0 || time_axis == 1, "time_axis = {} is not supported", time_axis);
  require(n.integer("batch_axis", 1) == 1 - time_axis, "batch_axis must be {}", 1 - time_axis);
  const Var x = reshape_keeping(n.input(0), {0, 0, -1});
  const Var time = unsqueeze(count_to(extent_of(x, time_axis)), {1 - time_axis, 2});
  const Var lengths = unsqueeze(n.input(1), {time_axis, 2});
  const Var sources = where(binary(B::less, time, lengths), lengths - 1 - time, time);
  const Var y =
      n.builder().add(ops::GatherElements{time_axis}, {x, expand_to(sources, shape_of(x))});
  n.gives(reshape_to(y, shape_of(n.input(0))));
}

void trilu(NodeReader& n) {
  const Var x = n.input(0);
  const Var k = n.optional_input(1);
  const Var diagonal = k ? reshape(k, {}) : scalar(n, int64_t{0});
  const Var above = diagonals_of(x);
  const Var is_kept = n.flag("upper", true) ? binary(B::less_equal, diagonal, above)
                                            : binary(B::less_equal, above, diagonal);
  n.gives(where(is_kept, x, scalar_like(x, 0)));
}

constexpr Rule kIndexingRules[] = {
    {"Compress", compress},
    {"Gather", [](NodeReader& n) { n.becomes(ops::Gather{n.integer("axis", 0)}, 2); }},
    {"GatherElements",
     [](NodeReader& n) { n.becomes(ops::GatherElements{n.integer("axis", 0)}, 2); }},
    {"GatherND", [](NodeReader& n) { n.becomes(ops::GatherND{n.integer("batch_dims", 0)}, 2); }},
    {"NonZero", [](NodeReader& n) { n.becomes(ops::NonZero{}, 1); }},
    {"OneHot", [](NodeReader& n) { n.becomes(ops::OneHot{n.integer("axis", -1)}, 3); }},
    {"ReverseSequence", reverse_sequence},
    {"Scatter", scatter_elements},
    {"ScatterElements", scatter_elements},
    {"ScatterND", [](NodeReader& n) { n.becomes(ops::ScatterND{read_reduction(n)}, 3); }},
    {"Trilu", trilu},
    {"Unique", unique},
};

}  // namespace

Rules indexing_rules() { return selected_rules<"onnx", kIndexingRules>(); }

}  // namespace wrenlite::formats::onnx
