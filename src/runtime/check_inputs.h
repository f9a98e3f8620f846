#pragma once

#include "graph/specialize.h"

namespace wrenlite {

/// An Error if a bool is neither 0 nor 1, as kernels take it to be.
void check_elements(const Port& port, const TensorView& input);
/// The same, and an Error unless its element type is the declared one.
void check_input(const Port& port, const TensorView& input);

/// As specialize(), but it first checks the inputs against what the graph declares.
Specialization specialize_checked(const Graph& graph, std::span<const TensorView> inputs,
                                  const dnn::Kernels& kernels,
                                  const SpecializeOptions& options = {});

}  // namespace wrenlite
