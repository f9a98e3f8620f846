#pragma once

#include <cstddef>
#include <cstdint>

/// Limits on graphs, whatever file they come from. docs/reliability.md states them all.
namespace wrenlite {

/// In an ONNX or .mge file, with its functions inlined.
inline constexpr int64_t kMaxNodes = 1'000'000;
/// In a graph at any stage, such as once its composite operators are expanded.
inline constexpr int64_t kMaxValues = 4'000'000;
/// What constant folding may produce from one graph. Past it, nodes are computed in each run.
inline constexpr int64_t kFoldedBytes = int64_t{1} << 30;
inline constexpr int64_t kFoldedBytesPerConstantByte = 32;
/// Of the inputs of a model, and of its outputs.
inline constexpr int64_t kMaxPorts = 10'000;
/// Longer ones are cut, because each node that an operator expands to has a copy.
inline constexpr size_t kMaxNodeName = 512;

}  // namespace wrenlite
