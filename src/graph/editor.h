#pragma once

#include <string_view>

#include "graph/builder.h"

namespace wrenlite {

/// A builder that goes on from an existing graph, such as a model that was loaded.
class Editor : public Builder {
 public:
  explicit Editor(Graph graph) { graph_ = std::move(graph); }

  /// The output, input or other value with this name, in that order; an Error if there is none.
  Var find(std::string_view name);
  /// Turns the constant with this name into the last input, and returns what it held.
  Tensor make_input(const std::string& name);
  void remove_outputs() { graph_.outputs.clear(); }
};

}  // namespace wrenlite
