#include "ops/control/trip_count.h"

#include <algorithm>
#include <cstdlib>

#include "dnn/core/arithmetic.h"
#include "ops/control/loop.h"
#include "ops/elementwise/elementwise.h"
#include "ops/shape/reshape.h"

namespace wrenlite::ops {
namespace {

using dnn::BinaryFunction;

// Real conditions are shallow, and the work doubles with each level.
constexpr int kMaxDepth = 8;

/// An integer that is start + step * t in pass t.
struct Progression {
  int64_t start = 0;
  int64_t step = 0;
};

class TripCounter {
 public:
  TripCounter(const Graph& body, std::span<const Tensor> first_states)
      : body_(body), uses_(body), first_states_(first_states) {}

  std::optional<int64_t> passes(ValueId condition, int depth = 0) {
    const std::optional<TensorType>& type = body_.values[condition].type;
    if (!type || type->shape.product() != 1 || depth > kMaxDepth) return {};
    if (const Tensor constant = body_.constant(condition)) {
      return condition_holds(constant.view()) ? kEndless : 1;
    }
    const Node* node = producer(condition);
    if (node == nullptr) return {};
    const bool is_from_bool = !node->inputs.empty() && node->inputs[0] != kNoValue &&
                              body_.type(node->inputs[0]).dtype == DType::boolean;
    if (node->op.as<Reshape>() || (node->op.as<Cast>() && is_from_bool)) {
      return passes(node->inputs[0], depth + 1);
    }
    const auto* binary = node->op.as<Binary>();
    if (binary == nullptr) return {};
    if (binary->function != BinaryFunction::bit_and || !is_from_bool) {
      return passes_while_ordered(*node, binary->function);
    }
    const std::optional<int64_t> a = passes(node->inputs[0], depth + 1);
    const std::optional<int64_t> b = passes(node->inputs[1], depth + 1);
    return a && b ? std::min(a, b) : std::nullopt;
  }

 private:
  const Node* producer(ValueId value) const {
    return uses_.producer(value) < 0 ? nullptr : &body_.nodes[uses_.producer(value)];
  }

  std::optional<int64_t> passes_while_ordered(const Node& comparison, BinaryFunction function) {
    if (function != BinaryFunction::less && function != BinaryFunction::less_equal) return {};
    const std::optional<Progression> low = progression(comparison.inputs[0], kNoValue, 0);
    const std::optional<Progression> high = progression(comparison.inputs[1], kNoValue, 0);
    if (!low || !high) return {};
    const int64_t gap = high->start - low->start + (function == BinaryFunction::less ? 0 : 1);
    if (gap > 0 && low->step <= high->step) return {};
    const int64_t last = gap > 0 ? ceil_div(gap, low->step - high->step) : 0;
    // The count holds only if no integer wraps around on the way.
    if (last > INT32_MAX || largest_.start + largest_.step * last > INT32_MAX) return {};
    return last + 1;
  }

  /// Given a `variable`, the result is in terms of that value and not of the pass.
  std::optional<Progression> progression(ValueId value, ValueId variable, int depth) {
    const DType dtype = body_.type(value).dtype;
    if ((dtype != DType::i32 && dtype != DType::i64) || body_.type(value).shape.product() != 1 ||
        depth > kMaxDepth) {
      return {};
    }
    const std::optional<Progression> result = derive(value, variable, depth);
    const auto is_small = [](int64_t x) { return x >= -INT32_MAX && x <= INT32_MAX; };
    if (!result || !is_small(result->start) || !is_small(result->step)) return {};
    largest_ = {std::max(largest_.start, std::abs(result->start)),
                std::max(largest_.step, std::abs(result->step))};
    return result;
  }

  std::optional<Progression> derive(ValueId value, ValueId variable, int depth) {
    if (const Tensor constant = body_.constant(value)) return Progression{constant.to_int(), 0};
    if (value == (variable == kNoValue ? body_.inputs[0].value : variable))
      return Progression{0, 1};
    const Node* node = producer(value);
    if (node == nullptr) return variable == kNoValue ? counting_state(value) : std::nullopt;
    if (node->op.as<Reshape>() || node->op.as<Cast>()) {
      return progression(node->inputs[0], variable, depth + 1);
    }
    const auto* binary = node->op.as<Binary>();
    if (!binary ||
        (binary->function != BinaryFunction::add && binary->function != BinaryFunction::sub)) {
      return {};
    }
    const std::optional<Progression> a = progression(node->inputs[0], variable, depth + 1);
    const std::optional<Progression> b = progression(node->inputs[1], variable, depth + 1);
    if (!a || !b) return {};
    const int64_t sign = binary->function == BinaryFunction::add ? 1 : -1;
    return Progression{a->start + sign * b->start, a->step + sign * b->step};
  }

  /// A state whose next value is itself plus a constant.
  std::optional<Progression> counting_state(ValueId value) {
    for (size_t i = 0; i < first_states_.size(); ++i) {
      if (body_.inputs[1 + i].value != value || !first_states_[i]) continue;
      const std::optional<Progression> next = progression(body_.outputs[1 + i].value, value, 0);
      if (next && next->step == 1) return Progression{first_states_[i].to_int(), next->start};
    }
    return {};
  }

  const Graph& body_;
  Uses uses_;
  std::span<const Tensor> first_states_;
  /// The largest magnitudes among the progressions seen.
  Progression largest_;
};

}  // namespace

std::optional<int64_t> trip_count(const Graph& body, std::span<const Tensor> first_states) {
  return TripCounter(body, first_states).passes(body.outputs[0].value);
}

}  // namespace wrenlite::ops
