#include "graph/shape_trace.h"

#include <algorithm>

#include "dnn/core/budget.h"
#include "graph/fold_cache.h"

namespace wrenlite {
namespace {

// Bounds the search for a like call, among those with the same operator and input types.
constexpr int kMostCandidates = 16;

uint64_t hash_of(const Operator& op, std::span<const Value> values) {
  uint64_t hash = std::hash<std::string_view>()(op.name());
  const auto mix = [&](int64_t number) { hash = (hash ^ number) * 0x100000001b3; };
  for (const Value& value : values) {
    mix(value.origin);
    if (!value.type) continue;
    for (const int64_t extent : value.type->shape) mix(extent);
  }
  return hash;
}

bool are_same(const Node& a, const Node& b) {
  return a.inputs == b.inputs && a.outputs == b.outputs && a.op.is_same_as(b.op);
}

}  // namespace

void ShapeTrace::begin(const Graph& graph, const Node& node) {
  open_ = {.node = {node.op, node.inputs}, .first_value = ValueId(graph.values.size())};
  for (const ValueId id : node.inputs) open_->was_constant.push_back(bool(graph.constant(id)));
}

void ShapeTrace::end(const Graph& graph, const std::vector<Var>& outputs) {
  Record& record = records_.emplace_back(*std::exchange(open_, {}));
  record.end_value = static_cast<ValueId>(graph.values.size());
  for (const Var output : outputs) record.node.outputs.push_back(output.id());
}

void ShapeTrace::add_leaf(const Node& node, const std::vector<Var>& outputs, Fate fate) {
  if (!open_) return;
  open_->leaves.push_back({{node.op, node.inputs}, fate});
  for (const Var output : outputs) open_->leaves.back().node.outputs.push_back(output.id());
  if (fate == Fate::folded)
    open_->reads.insert(open_->reads.end(), node.inputs.begin(), node.inputs.end());
}

void ShapeTrace::add_read(ValueId value) { (open_ ? open_->reads : conditions_).push_back(value); }

ShapeProgram ShapeTrace::finish(Graph& graph, std::span<const int> input_classes,
                                int64_t foldable_bytes) {
  for (Value& value : graph.values) value.origin = kFixed;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    Value& value = graph.values[graph.inputs[i].value];
    const uint64_t source = uint64_t{1} << input_classes[i] % 64;
    value.origin =
        value.constant ? add_fact(value, source) : shared_fact(value, source, input_classes[i]);
    program_.inputs_.push_back(value.origin);
  }

  local_ids_.assign(graph.values.size(), kNoValue);
  for (Record& record : records_) {
    checkpoint();
    const auto varies = [&](ValueId id) { return id != kNoValue && graph.varies(id); };
    if (std::none_of(record.node.inputs.begin(), record.node.inputs.end(), varies)) continue;
    Call call = to_call(graph, record);
    const Call* like = merge(call);
    const Call& known = like != nullptr ? *like : add(std::move(call));
    for (ValueId id = record.first_value; id < record.end_value; ++id)
      graph.values[id].origin = known.values[known.input_count() + id - record.first_value].origin;
  }
  for (const ValueId id : conditions_) program_.pin(graph.values[id].origin);
  program_.foldable_bytes_ = foldable_bytes;
  return std::move(program_);
}

Origin ShapeTrace::add_fact(const Value& value, uint64_t sources) {
  program_.facts_.push_back({{*value.type, value.constant}});
  sources_.push_back(sources);
  return static_cast<Origin>(sources_.size() - 1);
}

/// Values with one type that follow from the same inputs are expected to keep one type. That is
/// what lets a layer share the calls of the layer before it.
Origin ShapeTrace::shared_fact(const Value& value, uint64_t sources, int64_t input_class) {
  std::vector<int64_t> key(value.type->shape.begin(), value.type->shape.end());
  key.insert(key.end(), {int64_t(value.type->dtype), int64_t(sources), input_class});
  Origin& origin = shared_facts_.try_emplace(std::move(key), kFixed).first->second;
  if (origin == kFixed) origin = add_fact(value, sources);
  return origin;
}

ShapeTrace::Call ShapeTrace::to_call(const Graph& graph, Record& record) {
  const std::vector<ValueId>& inputs = record.node.inputs;
  Call call{record.node, {}, std::move(record.leaves)};
  std::sort(record.reads.begin(), record.reads.end());
  for (size_t i = 0; i < inputs.size(); ++i) {
    Value& copy = call.values.emplace_back(Value{.origin = kFixed});
    if (inputs[i] == kNoValue) continue;
    local_ids_[inputs[i]] = static_cast<ValueId>(i);
    const Value& value = graph.values[inputs[i]];
    const bool is_read = std::binary_search(record.reads.begin(), record.reads.end(), inputs[i]);
    // Operators also look at constant indices without asking for them.
    const bool is_index = value.type->shape.rank() == 0 && is_integer(value.type->dtype) &&
                          element_bytes(value.type->dtype) > 1;
    const bool matters =
        is_read || (record.was_constant[i] && (is_index || value.origin != kFixed));
    copy = {{}, matters ? value.constant : Tensor(), value.type, value.origin};
  }
  for (ValueId id = record.first_value; id < record.end_value; ++id) {
    local_ids_[id] = static_cast<ValueId>(call.values.size());
    call.values.push_back({{}, graph.values[id].constant, graph.values[id].type, kFixed});
  }
  const auto localize = [&](Node& node) {
    for (auto* ids : {&node.inputs, &node.outputs}) {
      for (ValueId& id : *ids) id = id == kNoValue ? id : local_ids_[id];
    }
  };
  localize(call.node);
  for (ShapeProgram::Leaf& leaf : call.leaves) localize(leaf.node);
  return call;
}

/// An earlier call that will always have the same results, or null.
const ShapeTrace::Call* ShapeTrace::merge(const Call& call) {
  const std::span inputs = std::span(call.values).first(call.input_count());
  const auto same_value = [](const Value& a, const Value& b) {
    return a.type == b.type && are_same_constant(a.constant, b.constant);
  };
  const auto same_input = [&](const Value& a, const Value& b) {
    return a.origin == b.origin && (a.origin != kFixed || same_value(a, b));
  };
  const auto same_leaf = [](const ShapeProgram::Leaf& a, const ShapeProgram::Leaf& b) {
    return a.fate == b.fate && are_same(a.node, b.node);
  };
  auto [entry, end] = calls_by_hash_.equal_range(hash_of(call.node.op, inputs));
  for (int tries = 0; entry != end && tries < kMostCandidates; ++entry, ++tries) {
    const Call& known = program_.calls_[entry->second];
    if (are_same(call.node, known.node) &&
        std::equal(inputs.begin(), inputs.end(), known.values.begin(), same_input) &&
        std::equal(call.values.begin() + std::ssize(inputs), call.values.end(),
                   known.values.begin() + std::ssize(inputs), known.values.end(), same_value) &&
        std::ranges::equal(call.leaves, known.leaves, same_leaf)) {
      return &known;
    }
  }
  return nullptr;
}

const ShapeTrace::Call& ShapeTrace::add(Call call) {
  const std::span inputs = std::span(call.values).first(call.input_count());
  uint64_t sources = 0;
  bool reads_varying_constant = false;
  for (const Value& input : inputs) {
    sources |= sources_[input.origin];
    reads_varying_constant |= input.origin != kFixed && input.constant;
  }
  for (Value& value : std::span(call.values).subspan(inputs.size())) {
    if (!value.type) continue;
    // An expansion's own numbers, such as an epsilon, hardly ever depend on a shape.
    const bool is_literal =
        value.type == TensorType{DType::f32, {}} && value.constant && !reads_varying_constant;
    if (!is_literal)
      value.origin = value.constant ? add_fact(value, sources) : shared_fact(value, sources);
  }
  for (const Value& value : call.values) call.links.push_back({value.origin});
  calls_by_hash_.emplace(hash_of(call.node.op, inputs), program_.calls_.size());
  return program_.calls_.emplace_back(std::move(call));
}

}  // namespace wrenlite
