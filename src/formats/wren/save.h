#pragma once

#include <functional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace wrenlite::formats::wren {

/// Chooses, by their keys, the packed forms of the weights that a file is to carry.
using PrepackedFilter = std::function<bool(std::string_view key)>;

/// Writes a .wren file. If that fails, a file that was there before is left as it was.
void save(const Graph& graph, const std::string& path, const PrepackedFilter& keeps = {});

/// The bytes that save() writes.
std::vector<std::byte> to_bytes(const Graph& graph);

}  // namespace wrenlite::formats::wren
