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

}  // namespace

/// Has an operator expand and infer itself again, and follows it through the recorded leaves. It
/// updates the call's values in place, and skips the leaves whose inputs have not changed.
class ShapeProgram::Replay final : public InferringBuilder {
 public:
  Replay(const dnn::Kernels& kernels, int64_t foldable_bytes)
      : kernels_(kernels), foldable_bytes_(foldable_bytes) {}
  ~Replay() override { return_values(); }
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  /// Brings the inputs up to date, and then whatever follows from them.
  void run(Call& call, std::span<const GuardedFact> facts) {
    call_ = &call;
    graph_.values.swap(call.values);
    for (next_value_ = 0; next_value_ < call.input_count(); ++next_value_) {
      Link& link = call.links[next_value_];
      const Fact& fact = facts[link.origin];
      if (link.version == fact.version) continue;
      set(next_value_, fact.type, graph_.values[next_value_].constant ? fact.constant : Tensor());
    }
    next_leaf_ = 0;
    const std::vector<Var> outputs =
        infer(call.node.op, call.node.inputs, call.node.outputs.size());
    guard(next_leaf_ == call.leaves.size() && next_value_ == call.links.size());
    for (size_t i = 0; i < outputs.size(); ++i) guard(outputs[i].id() == call.node.outputs[i]);
    for (size_t i = 0; i < call.input_count(); ++i)
      call.links[i].version = facts[call.links[i].origin].version;
    for (Link& link : call.links) link.has_changed = false;
    return_values();
  }

  Var constant(const Tensor& tensor) override {
    guard(next_value_ < call_->links.size());
    set(next_value_, tensor.type(), tensor);
    return {*this, next_value_++};
  }

  std::vector<Var> add(const Operator& op, const std::vector<Var>& inputs,
                       size_t output_count) override {
    PooledVector<ValueId> ids(inputs.size());
    std::ranges::transform(inputs, ids.begin(), &Var::id);
    return infer(op, ids, output_count);
  }

 private:
  void return_values() {
    if (call_ != nullptr) graph_.values.swap(std::exchange(call_, nullptr)->values);
  }

  void set(ValueId id, const TensorType& type, const Tensor& constant) {
    Value& value = graph_.values[id];
    if (value.type == type && have_same_elements(value.constant, constant)) return;
    guard(value.origin != kFixed && !value.constant == !constant);
    value.type = type;
    value.constant = constant;
    call_->links[id].has_changed = true;
    call_->links[id].version = Link::kUnpublished;
  }

  std::vector<Var> infer(const Operator& op, std::span<const ValueId> inputs, size_t output_count) {
    const Leaf* leaf = recorded_as(op, inputs, output_count);
    const auto has_changed = [&](ValueId id) {
      return id != kNoValue && call_->links[id].has_changed;
    };
    if (leaf == nullptr ||
        (leaf->fate != Leaf::Fate::postponed && std::ranges::any_of(inputs, has_changed))) {
      const ValueId first = next_value_;
      std::vector<Var> outputs = op.expand(ExpandContext(*this, inputs, output_count));
      if (!outputs.empty()) {
        guard(outputs.size() >= output_count);
        outputs.resize(output_count);
        return outputs;
      }
      // It may have made some values before it chose to stay as it is.
      if (next_value_ != first) leaf = recorded_as(op, inputs, output_count);
      guard(leaf != nullptr);
      infer_leaf(*leaf);
    }
    ++next_leaf_;
    std::vector<Var> outputs(output_count);
    for (Var& output : outputs) output = {*this, next_value_++};
    return outputs;
  }

  const Leaf* recorded_as(const Operator& op, std::span<const ValueId> inputs,
                          size_t output_count) const {
    if (next_leaf_ == call_->leaves.size()) return nullptr;
    const Leaf& leaf = call_->leaves[next_leaf_];
    const std::vector<ValueId>& outputs = leaf.node.outputs;
    return outputs.size() == output_count && output_count > 0 && outputs[0] == next_value_ &&
                   std::ranges::equal(leaf.node.inputs, inputs) && leaf.node.op.is_same_as(op)
               ? &leaf
               : nullptr;
  }

  void infer_leaf(const Leaf& leaf) {
    const Node& node = leaf.node;
    InferContext context(*this, node.inputs, node.outputs.size());
    node.op.infer(context);
    if (leaf.fate == Leaf::Fate::kept) {
      for (ValueId id = next_value_; const InferContext::Output& output : context.outputs()) {
        output.type ? set(id, *output.type, {}) : guard(!graph_.values[id].type);
        ++id;
      }
      return;
    }
    guard(foldable_bytes_ >= 0 && is_worth_folding(graph_, node, context.outputs()));
    PooledVector<Tensor> inputs(node.inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = graph_.constant(node.inputs[i]);
    ValueId id = next_value_;
    for (const Tensor& result : evaluate(node.op, inputs, context.outputs(), kernels_)) {
      foldable_bytes_ -= result.type().bytes();
      set(id++, result.type(), result);
    }
  }

  Tensor value_of(ValueId id) override {
    guard(static_cast<bool>(graph_.values[id].constant));
    return graph_.values[id].constant;
  }

  bool allows_fused_operators() const override { return true; }

  Graph specialize_subgraph(const Graph&, std::span<const SubgraphInput>) override {
    throw BrokenGuard();
  }

  const dnn::Kernels& kernels_;
  int64_t foldable_bytes_;
  /// Its values are in `graph_` meanwhile.
  Call* call_ = nullptr;
  ValueId next_value_ = 0;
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
  guard(!fact.constant || view.data != nullptr || is_empty);
  const bool is_known =
      !fact.constant || (view.type == fact.type && holds_elements(fact.constant, view.data));
  publish(origin, view.type, is_known ? fact.constant : Tensor::copy_of(view));
}

void ShapeProgram::update(Call& call, Replay& replay) {
  const auto is_current = [&](const Link& link) {
    return link.version == facts_[link.origin].version;
  };
  if (!std::ranges::all_of(std::span(call.links).first(call.input_count()), is_current))
    replay.run(call, facts_);
  for (size_t i = call.input_count(); i < call.links.size(); ++i) {
    Link& link = call.links[i];
    if (link.origin == kFixed) continue;
    if (!is_current(link)) publish(link.origin, *call.values[i].type, call.values[i].constant);
    facts_[link.origin].last_run = runs_;
    link.version = facts_[link.origin].version;
  }
}

void ShapeProgram::publish(Origin origin, const TensorType& type, const Tensor& constant) {
  GuardedFact& fact = facts_[origin];
  if (type != fact.type || !have_same_elements(constant, fact.constant)) {
    // Values that share a fact must agree with the first of them.
    guard(fact.last_run != runs_ && !fact.is_pinned);
    guard(type.dtype == fact.type.dtype && type.shape.rank() == fact.type.shape.rank());
    for (const Bound& bound : fact.bounds) {
      const int64_t size = bound.axis == Bound::kBytes ? type.bytes() : type.shape[bound.axis];
      guard(size >= bound.least && size <= bound.most);
    }
    fact.type = type;
    fact.constant = constant;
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
    bytes += sizeof(Call) + call.values.size() * (sizeof(Value) + sizeof(Link)) +
             call.leaves.size() * sizeof(Leaf);
  return static_cast<int64_t>(bytes);
}

}  // namespace wrenlite
