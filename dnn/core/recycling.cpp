#include "dnn/core/recycling.h"

#include <utility>

namespace wrenlite {
namespace {

// As many as the sizes in a block of a transformer or a residual network.
constexpr size_t kMostSpares = 4;
// Bounds what they add to the peak.
constexpr int64_t kLargestSpare = int64_t{4} << 20;

thread_local Recycling* current = nullptr;

}  // namespace

Recycling::Recycling() : outer_(std::exchange(current, this)) {}

Recycling::~Recycling() { current = outer_; }

void Recycling::give(Buffer buffer) {
  if (current == nullptr || buffer.size() == 0 || buffer.size() > kLargestSpare) return;
  std::vector<Buffer>& spares = current->spares_;
  if (spares.size() == kMostSpares) spares.erase(spares.begin());
  spares.push_back(std::move(buffer));
}

Buffer Recycling::take(int64_t bytes) {
  for (size_t i = 0; current != nullptr && i < current->spares_.size(); ++i) {
    if (current->spares_[i].size() != bytes) continue;
    Buffer spare = std::move(current->spares_[i]);
    current->spares_.erase(current->spares_.begin() + i);
    return spare;
  }
  return Buffer(bytes);
}

}  // namespace wrenlite
