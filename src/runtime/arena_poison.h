#pragma once

#include <cstddef>

#include "dnn/core/buffer.h"
#include "dnn/core/layout.h"

namespace wrenlite {

/// To AddressSanitizer the arena is one block. While this lives, it is out of bounds but for what
/// is exposed, so that a kernel which strays from its operands is caught. Other builds leave it
/// out.
class ArenaPoison {
 public:
#if WRENLITE_ADDRESS_SANITIZER
  static constexpr bool kIsOn = true;
#else
  static constexpr bool kIsOn = false;
#endif
  /// Follows each block, because its neighbour may be an operand too.
  static constexpr int64_t kGapBytes = kIsOn ? kBufferAlignment : 0;

  ArenaPoison(const std::byte* arena, int64_t bytes);
  ~ArenaPoison();
  ArenaPoison(const ArenaPoison&) = delete;
  ArenaPoison& operator=(const ArenaPoison&) = delete;

  /// These ignore memory outside the arena.
  void expose(const void* first, int64_t bytes) const;
  void expose(const void* first, const Layout& layout) const;

 private:
  const std::byte* arena_;
  int64_t bytes_;
};

}  // namespace wrenlite
