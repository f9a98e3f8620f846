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

inline constexpr std::array kRegisterTiles = {
#define WRENLITE_INSTRUCTION_SET(name, architecture, lanes, panel_vectors, ...) \
  RegisterTile{#name, lanes, panel_vectors},
#include "dnn/cpu/instruction_sets.inc"
};

/// Null if the name is unknown.
constexpr const RegisterTile* register_tile(std::string_view name) {
  for (const RegisterTile& tile : kRegisterTiles) {
    if (tile.name == name) return &tile;
  }
  return nullptr;
}

}  // namespace wrenlite::dnn::cpu
