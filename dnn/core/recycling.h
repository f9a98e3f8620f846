#pragma once

#include <vector>

#include "dnn/core/buffer.h"

namespace wrenlite {

/// While it lives, the weights that this thread releases give their memory to the next packed form
/// of the same size. Layers repeat, and a page that is new to the process costs more than packing
/// it.
class Recycling {
 public:
  Recycling();
  ~Recycling();
  Recycling(const Recycling&) = delete;
  Recycling& operator=(const Recycling&) = delete;

  /// Outside any Recycling, these free and allocate.
  static void give(Buffer buffer);
  static Buffer take(int64_t bytes);

 private:
  Recycling* outer_;
  /// The oldest comes first.
  std::vector<Buffer> spares_;
};

}  // namespace wrenlite
