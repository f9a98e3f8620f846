#include "lite-c/src/results.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "dnn/core/arithmetic.h"
#include "dnn/core/buffer.h"
#include "dnn/core/platform.h"
#include "lite/src/layout.h"

namespace wrenlite::c {
namespace {

/// Rounds up by at most an eighth, so that an output that grows a little in each run, as a KV cache
/// does, fits the block that an earlier one has left.
int64_t size_class(int64_t bytes) {
  return round_up(std::max<int64_t>(bytes, 1),
                  std::max<int64_t>(std::bit_floor<uint64_t>(bytes) / 8, 1));
}

/// It aligns the block itself, and notes the distance in the byte before. glibc would not reuse a
/// freed block for an aligned request of the same size, and a decoder's heap would grow fourfold.
void* allocate_result(int64_t bytes) {
  auto* block = static_cast<uint8_t*>(
      platform::allocate(size_class(bytes) + kBufferAlignment, alignof(std::max_align_t)));
  if (block == nullptr) fail_to_allocate(bytes);
  const auto distance = static_cast<uint8_t>(kBufferAlignment -
                                             reinterpret_cast<uintptr_t>(block) % kBufferAlignment);
  block[distance - 1] = distance;
  return block + distance;
}

}  // namespace

Results::Results(std::span<WrenliteOutput> outputs, bool may_allocate, Budget& budget)
    : outputs_(outputs), arrays_(outputs.size()), may_allocate_(may_allocate), budget_(budget) {}

Results::~Results() {
  if (charged_ > 0) budget_.refund(charged_);
  for (size_t i = 0; i < arrays_.size(); ++i) {
    if (arrays_[i].data != outputs_[i].memory) wrenlite_free(arrays_[i].data);
  }
}

void* Results::memory_for(size_t position, const TensorType& type, std::string_view name) {
  const WrenliteOutput& output = outputs_[position];
  const int64_t bytes = type.bytes();
  WrenliteArray& array = arrays_[position];
  array.data_type = to_lite(type.dtype);
  array.rank = type.shape.rank();
  std::copy(type.shape.begin(), type.shape.end(), array.shape);
  if (output.memory != nullptr) {
    if (static_cast<uint64_t>(bytes) <= output.capacity) return array.data = output.memory;
    require(may_allocate_, "output '{}' is {}, which needs {} bytes, but its memory has {}", name,
            type, bytes, output.capacity);
  }
  Budget::current()->charge(bytes);
  charged_ += bytes;
  return array.data = allocate_result(bytes);
}

void Results::hand_over() {
  for (size_t i = 0; i < arrays_.size(); ++i) outputs_[i].result = arrays_[i];
  arrays_.clear();
}

}  // namespace wrenlite::c

void wrenlite_free(void* data) {
  auto* result = static_cast<uint8_t*>(data);
  if (result != nullptr) std::free(result - result[-1]);
}
