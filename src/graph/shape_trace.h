#pragma once

#include <map>
#include <unordered_map>

#include "graph/shape_program.h"

namespace wrenlite {

/// Watches static inference, and makes a ShapeProgram of it. Ids are those of the graph that
/// inference is building.
class ShapeTrace {
 public:
  using Fate = ShapeProgram::Leaf::Fate;

  /// The inference of one node of the source lies between these. Without an end it is forgotten.
  void begin(const Graph& graph, const Node& node);
  void end(const Graph& graph, const std::vector<Var>& outputs);
  void forget_call() { open_.reset(); }

  void add_leaf(const Node& node, const std::vector<Var>& outputs, Fate fate);
  /// Inference has looked at the elements of this value.
  void add_read(ValueId value);

  /// Gives each value of `graph` its origin. Inputs of one class are expected to keep one type.
  ShapeProgram finish(Graph& graph, std::span<const int> input_classes, int64_t foldable_bytes);

 private:
  using Call = ShapeProgram::Call;

  struct Record {
    Node node;
    /// One per input. An input of the graph becomes a constant only when it is first read.
    std::vector<bool> was_constant;
    ValueId first_value = 0;
    ValueId end_value = 0;
    std::vector<ShapeProgram::Leaf> leaves;
    std::vector<ValueId> reads;
  };

  Origin add_fact(const Value& value, uint64_t sources);
  Origin shared_fact(const Value& value, uint64_t sources, int64_t input_class = -1);
  Call to_call(const Graph& graph, Record& record);
  const Call* merge(const Call& call);
  const Call& add(Call call);

  std::vector<Record> records_;
  std::optional<Record> open_;
  /// What was read outside any call: the conditions of branches.
  std::vector<ValueId> conditions_;

  ShapeProgram program_;
  /// One per fact: a bit for each class of inputs that it follows from.
  std::vector<uint64_t> sources_{0};
  std::map<std::vector<int64_t>, Origin> shared_facts_;
  std::unordered_multimap<uint64_t, size_t> calls_by_hash_;
  std::vector<ValueId> local_ids_;
};

}  // namespace wrenlite
