#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace wrenlite::dnn::cpu {

/// All that the layout of packed float32 weights depends on. The fields are those of MicroKernels,
/// and micro/table.cpp checks that the two agree.
struct RegisterTile {
  std::string_view name;
  int64_t lanes;
  int64_t panel_vectors;
};

inline constexpr std::array<RegisterTile, 4> kRegisterTiles = {
    {{"baseline", 4, 2}, {"avx2", 8, 2}, {"avx512", 16, 4}, {"neon", 4, 4}}};

/// Null if the name is unknown.
constexpr const RegisterTile* register_tile(std::string_view name) {
  for (const RegisterTile& tile : kRegisterTiles) {
    if (tile.name == name) return &tile;
  }
  return nullptr;
}

}  // namespace wrenlite::dnn::cpu
