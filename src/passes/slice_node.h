#pragma once

#include "graph/graph.h"
#include "ops/shape/view.h"

namespace wrenlite::passes {

/// A node that makes `to` from the part [begin, end) of one axis of `from`.
inline Node slice_node(Graph& graph, ValueId from, int64_t axis, int64_t begin, int64_t end,
                       ValueId to, const std::string& name) {
  const auto vector_of = [&](int64_t value) {
    return graph.add_constant(Tensor::of<int64_t>({1}, {value}));
  };
  return {ops::Slice{}, {from, vector_of(begin), vector_of(end), vector_of(axis)}, {to}, name};
}

}  // namespace wrenlite::passes
