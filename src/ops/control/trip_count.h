#pragma once

#include <span>

#include "graph/graph.h"

namespace wrenlite::ops {

inline constexpr int64_t kEndless = INT64_MAX;

/// The number of passes after which a specialised body's condition first fails, or kEndless. It
/// can be told if the condition compares integers that change by a constant in each pass: the
/// counter, and states that count. `first_states` are null where they are no constants.
std::optional<int64_t> trip_count(const Graph& body, std::span<const Tensor> first_states);

}  // namespace wrenlite::ops
