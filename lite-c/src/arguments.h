// From the structs of wrenlite_c.h to the engine's.
#pragma once

#include <memory_resource>
#include <vector>

#include "dnn/core/budget.h"
#include "dnn/core/precision.h"
#include "graph/graph.h"
#include "lite-c/wrenlite_c.h"

namespace wrenlite::c {

/// The ports that a caller sees: a stream's tied ones are hidden.
size_t count_untied(const std::vector<Port>& ports);

/// Its memory may be null.
TensorView view_or_zeros(const WrenliteArray& array);
/// An Error unless there is a valid array for each of the graph's inputs that is not tied.
std::pmr::vector<TensorView> views_of(
    const WrenliteArray* inputs, size_t count, const Graph& graph,
    std::pmr::memory_resource* memory = std::pmr::new_delete_resource());

RunLimits limits_of(const WrenliteRunOptions* options);

dnn::Precision from_c(WrenlitePrecision precision);

}  // namespace wrenlite::c
