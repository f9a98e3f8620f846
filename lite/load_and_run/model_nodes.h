// The link from a plan, whose nodes have been folded and fused, back to the nodes of the model.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace wrenlite::tool {

/// The operator's name or, where one stands for many, that of its function: "Relu", not "Unary".
std::string label_of(const Operator& op);

/// Calls `visit` with the graph and with all that are nested in it.
void for_each_graph(const Graph& graph, FunctionRef<void(const Graph&)> visit);

/// The nodes of a model as it was imported, by the names of the values that they make. Passes keep
/// those names, so they need not record what they do.
class ModelNodes {
 public:
  struct Entry {
    std::string name;
    std::string op;
    /// In the order in which the nodes could run.
    size_t position = 0;
    /// The nodes whose results this one reads, without those that are settled before a run.
    std::vector<const Entry*> sources;
    /// Whether it only gives its input another shape or order.
    bool is_view = false;
    /// Whether constants and shapes alone decide its result.
    bool is_static = false;
    bool has_subgraphs = false;
  };

  /// Gives a name of its own to each result that has none, or that shares one.
  explicit ModelNodes(Graph& graph);

  /// Null if no node of the model makes a value of this name.
  const Entry* producer(std::string_view value) const;

 private:
  void add_graph(Graph& graph);

  std::vector<std::unique_ptr<Entry>> entries_;
  std::map<std::string, const Entry*, std::less<>> producers_;
};

}  // namespace wrenlite::tool
