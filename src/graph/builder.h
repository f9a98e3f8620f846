#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace wrenlite {

/// Makes a graph, node by node. ops/expr.h has shorthands for the common operators.
class Builder {
 public:
  Builder() = default;
  virtual ~Builder() = default;
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Var input(std::string name, const Declaration& declared = {});
  virtual Var constant(const Tensor& tensor);
  void output(std::string name, Var value, const Declaration& declared = {});

  Var add(const Operator& op, const std::vector<Var>& inputs) { return add(op, inputs, 1)[0]; }
  virtual std::vector<Var> add(const Operator& op, const std::vector<Var>& inputs,
                               size_t output_count);

  /// Adds a copy of `graph` that reads `inputs`, and returns its outputs.
  std::vector<Var> inline_graph(const Graph& graph, const std::vector<Var>& inputs);

  /// Names the nodes that are added from now on, for messages and profiles.
  void name_nodes(std::string name);
  /// Has no effect on a value that has a name.
  void name_value(Var value, const std::string& name);

  const Graph& graph() const { return graph_; }
  /// The builder and its Vars cannot be used afterwards.
  Graph finish() { return std::move(graph_); }
  Subgraph finish_shared() { return std::make_shared<const Graph>(finish()); }

 protected:
  /// Appends `node`, which has no outputs yet, and gives it some.
  virtual std::vector<Var> append(Node node, size_t output_count);

  Graph graph_;

 private:
  std::string node_name_;
};

}  // namespace wrenlite
