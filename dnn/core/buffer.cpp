#include "dnn/core/buffer.h"

#include <algorithm>
#include <cstdlib>

#include "dnn/core/budget.h"
#include "dnn/core/error.h"
#include "dnn/core/platform.h"

namespace wrenlite {

Buffer::Buffer(int64_t bytes, std::shared_ptr<Allocator> allocator) {
  Budget* budget = Budget::current();
  if (budget == nullptr) require_room_for(bytes);
  if (budget != nullptr) budget->charge(bytes);
  // Never null, even when empty, so that it can be handed to memcpy.
  const size_t request = std::max<int64_t>(bytes, 1);
  try {
    void* memory = allocator ? allocator->allocate(request, kBufferAlignment)
                             : platform::allocate(request, kBufferAlignment);
    if (memory == nullptr) fail_to_allocate(bytes);
    memory_ = {static_cast<std::byte*>(memory),
               Release{std::move(allocator), budget ? budget->shared_from_this() : nullptr, bytes}};
  } catch (...) {
    if (budget != nullptr) budget->refund(bytes);
    throw;
  }
}

void Buffer::Release::operator()(std::byte* memory) const {
  if (budget) budget->refund(bytes);
  if (allocator) {
    allocator->free(memory);
  } else {
    std::free(memory);
  }
}

}  // namespace wrenlite
