#pragma once

#include <string>
#include <vector>

#include "test/fuzz/dice.h"

namespace wrenlite::fuzz {

/// A Protocol Buffers message or a FlatBuffers table, taken apart.
struct Tree {
  enum class Kind : uint8_t { integer, real, text, data, table, list };

  Kind kind = Kind::table;
  /// The parent's type and the number of this field in it. Trees that agree in both are alike.
  int parent_type = 0;
  int field = 0;
  /// For a table, and for the tables of a list.
  int type = 0;
  /// An integer, or the bits of a float.
  int64_t number = 0;
  std::string bytes;
  std::vector<Tree> children;
};

/// Changes, removes or repeats one part, or takes it from the donor.
void mutate(Tree& root, const Tree& donor, Dice& dice);

}  // namespace wrenlite::fuzz
