#include "graph/shape_program.h"

#include <algorithm>
#include <cstring>

#include "graph/evaluate.h"

namespace wrenlite {
namespace {

constexpr std::ptrdiff_t kRecentTies = 256;

struct BrokenGuard {};

void guard(bool holds) {
  if (!holds) throw BrokenGuard();
}

bool holds_elements(const Tensor& tensor, const void* data) {
  const int64_t bytes = tensor.type().bytes();
  return bytes == 0 || std::memcmp(tensor.data(), data, bytes) == 0;
}

/// For two constants of one type, or two null tensors.
bool have_same_elements(const Tensor& a, const Tensor& b) {
  return a.storage() == b.storage() || (a && b && holds_elements(a, b.data()));
}

bool are_same(const Value& a, const Value& b) {
  return a.type == b.type && have_same_elements(a.constant, b.constant);
}

}  // namespace

/// Has an operator expand and infer itself again, and follows it through the recorded leaves.
class ShapeProgram::Replay final : public InferringBuilder {
 public:
  Replay(const dnn::Kernels& kernels, int64_t foldable_bytes)
      : kernels_(kernels), foldable_bytes_(foldable_bytes) {}

  /// The call's inputs, and after run() all its values.
  std::vector<Value>& values() { return graph_.values; }

  void run(const Call& call) {
    call_ = &call;
    next_leaf_ = 0;
    const std::vector<Var> outputs = infer(call.node, call.node.outputs.size());
    guard(next_leaf_ == call.leaves.size() && values().size() == call.values.size());
    for (size_t i = 0; i < outputs.size(); ++i) guard(outputs[i].id() == call.node.outputs[i]);
  }

 private:
  std::vector<Var> append(Node node, size_t output_count) override {
    return infer(node, output_count);
  }

  std::vector<Var> infer(const Node& node, size_t output_count) {
    const Leaf* leaf = recorded_as(node, output_count);
    const auto is_unchanged = [&](ValueId id) {
      return id == kNoValue || are_same(values()[id], call_->values[id]);
    };
    std::vector<Var> outputs;
    if (leaf != nullptr && (leaf->fate == Leaf::Fate::postponed ||
                            std::all_of(node.inputs.begin(), node.inputs.end(), is_unchanged))) {
      for (const ValueId id : leaf->node.outputs) values().push_back(call_->values[id]);
    } else if (outputs = node.op.expand(ExpandContext(*this, node, output_count));
               outputs.empty()) {
      guard(leaf != nullptr && recorded_as(node, output_count) == leaf);
      infer_leaf(*leaf);
    } else {
      guard(outputs.size() >= output_count);
      outputs.resize(output_count);
      return outputs;
    }
    ++next_leaf_;
    for (const ValueId id : leaf->node.outputs) outputs.emplace_back(*this, id);
    return outputs;
  }

  const Leaf* recorded_as(const Node& node, size_t output_count) {
    if (next_leaf_ == call_->leaves.size()) return nullptr;
    const Leaf& leaf = call_->leaves[next_leaf_];
    const std::vector<ValueId>& outputs = leaf.node.outputs;
    return outputs.size() == output_count && output_count > 0 && outputs[0] == values().size() &&
                   leaf.node.inputs == node.inputs && leaf.node.op.is_same_as(node.op)
               ? &leaf
               : nullptr;
  }

  void infer_leaf(const Leaf& leaf) {
    const Node& node = leaf.node;
    InferContext context(*this, node, node.outputs.size());
    node.op.infer(context);
    if (leaf.fate == Leaf::Fate::kept) {
      for (const InferContext::Output& output : context.outputs())
        values().push_back({.type = output.type});
      return;
    }
    guard(foldable_bytes_ >= 0 && is_worth_folding(graph_, node, context.outputs()));
    std::vector<Tensor> inputs(node.inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = graph_.constant(node.inputs[i]);
    for (const Tensor& result : evaluate(node.op, inputs, context.outputs(), kernels_)) {
      foldable_bytes_ -= result.type().bytes();
      constant(result);
    }
  }

  Tensor value_of(ValueId id) override {
    guard(static_cast<bool>(values()[id].constant));
    return values()[id].constant;
  }

  bool allows_fused_operators() const override { return true; }

  Graph specialize_subgraph(const Graph&, std::span<const SubgraphInput>) override {
    throw BrokenGuard();
  }

  const dnn::Kernels& kernels_;
  int64_t foldable_bytes_;
  const Call* call_ = nullptr;
  size_t next_leaf_ = 0;
};

bool ShapeProgram::run(std::span<const TensorView> inputs, const dnn::Kernels& kernels) try {
  if (inputs.size() != inputs_.size()) return false;
  ++runs_;
  for (size_t i = 0; i < inputs.size(); ++i) set_input(inputs_[i], inputs[i]);
  Replay replay(kernels, foldable_bytes_);
  for (Call& call : calls_) update(call, replay);
  return std::all_of(ties_.begin(), ties_.end(), [&](const EqualExtents& tie) {
    return facts_[tie.a].type.shape[tie.a_axis] == facts_[tie.b].type.shape[tie.b_axis];
  });
} catch (const BrokenGuard&) {
  return false;
} catch (const Error&) {
  // Planning from the start meets the same error, and can name its node.
  return false;
}

void ShapeProgram::set_input(Origin origin, const TensorView& view) {
  const Fact& fact = facts_[origin];
  const bool is_empty = view.type.bytes() == 0;
  Value value{.constant = fact.constant, .type = view.type, .origin = origin};
  if (fact.constant) {
    guard(view.data != nullptr || is_empty);
    if (view.type != fact.type || !holds_elements(fact.constant, view.data))
      value.constant = Tensor::copy_of(view);
  }
  publish(value);
}

void ShapeProgram::update(Call& call, Replay& replay) {
  const size_t inputs = call.versions.size();
  bool is_current = true;
  for (size_t i = 0; i < inputs; ++i)
    is_current = is_current && call.versions[i] == facts_[call.values[i].origin].version;
  if (!is_current) {
    std::vector<Value>& values = replay.values();
    values.assign(call.values.begin(), call.values.begin() + std::ssize(call.versions));
    for (Value& value : values) {
      if (value.origin == kFixed) continue;
      value.type = facts_[value.origin].type;
      if (value.constant) value.constant = facts_[value.origin].constant;
    }
    replay.run(call);
    for (size_t i = inputs; i < values.size(); ++i) {
      const Value& before = call.values[i];
      values[i].origin = before.origin;
      guard(before.origin == kFixed ? are_same(values[i], before)
                                    : values[i].type && !values[i].constant == !before.constant);
    }
    std::move(values.begin(), values.end(), call.values.begin());
    for (size_t i = 0; i < inputs; ++i) call.versions[i] = facts_[call.values[i].origin].version;
  }
  for (size_t i = inputs; i < call.values.size(); ++i) {
    if (call.values[i].origin != kFixed) publish(call.values[i]);
  }
}

void ShapeProgram::publish(const Value& value) {
  GuardedFact& fact = facts_[value.origin];
  const TensorType& type = *value.type;
  if (type != fact.type || !have_same_elements(value.constant, fact.constant)) {
    // Values that share a fact must agree with the first of them.
    guard(fact.last_run != runs_ && !fact.is_pinned);
    guard(type.dtype == fact.type.dtype && type.shape.rank() == fact.type.shape.rank());
    for (const Bound& bound : fact.bounds) {
      const int64_t size = bound.axis == Bound::kBytes ? type.bytes() : type.shape[bound.axis];
      guard(size >= bound.least && size <= bound.most);
    }
    fact.type = type;
    fact.constant = value.constant;
    ++fact.version;
  }
  fact.last_run = runs_;
}

void ShapeProgram::bound(const Bound& bound) {
  if (bound.origin == kFixed) return;
  std::vector<Bound>& bounds = facts_[bound.origin].bounds;
  for (Bound& known : bounds) {
    if (known.axis != bound.axis) continue;
    known.least = std::max(known.least, bound.least);
    known.most = std::min(known.most, bound.most);
    return;
  }
  bounds.push_back(bound);
}

void ShapeProgram::tie(const EqualExtents& extents) {
  const auto [a, a_axis, b, b_axis] = extents;
  if (a != kFixed && b != kFixed) {
    // Like layers repeat their ties, and another copy of one only costs time.
    const auto recent = ties_.end() - std::min(std::ssize(ties_), kRecentTies);
    if ((a != b || a_axis != b_axis) && std::find(recent, ties_.end(), extents) == ties_.end())
      ties_.push_back(extents);
    return;
  }
  const auto [origin, axis] = a == kFixed ? std::pair(b, b_axis) : std::pair(a, a_axis);
  bound({origin, axis, facts_[origin].type.shape[axis], facts_[origin].type.shape[axis]});
}

int64_t ShapeProgram::held_bytes() const {
  size_t bytes = facts_.size() * sizeof(GuardedFact);
  for (const Call& call : calls_)
    bytes += sizeof(Call) + call.values.size() * sizeof(Value) + call.leaves.size() * sizeof(Leaf);
  return static_cast<int64_t>(bytes);
}

}  // namespace wrenlite
