#pragma once

#include <filesystem>
#include <vector>

#include "graph/graph.h"

namespace wrenlite::formats::wren {

/// Writes a .wren file. If that fails, a file that was there before is left as it was.
void save(const Graph& graph, const std::filesystem::path& path);

/// The bytes that save() writes.
std::vector<std::byte> to_bytes(const Graph& graph);

}  // namespace wrenlite::formats::wren
