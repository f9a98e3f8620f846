#pragma once

#include <cstddef>
#include <cstdint>

/// Limits on graphs, whatever file they come from. docs/reliability.md states them all.
namespace wrenlite {

/// In a file, with its functions inlined.
inline constexpr int64_t kMaxNodes = 1'000'000;
/// In a graph at any stage, such as once its composite operators are expanded.
inline constexpr int64_t kMaxValues = 4'000'000;
/// Longer ones are cut, because each node that an operator expands to has a copy.
inline constexpr size_t kMaxNodeName = 512;

}  // namespace wrenlite
