#include "lite-c/src/results.h"

#include <algorithm>

#include "lite/src/layout.h"

namespace wrenlite::c {

Results::Results(std::span<WrenliteOutput> outputs, bool may_allocate, Budget& budget,
                 SpareResults* spare, std::pmr::memory_resource* memory)
    : outputs_(outputs),
      arrays_(outputs.size(), memory),
      may_allocate_(may_allocate),
      budget_(budget),
      spare_(spare) {}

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
  return array.data = allocate_result(bytes, spare_);
}

void Results::hand_over() {
  for (size_t i = 0; i < arrays_.size(); ++i) outputs_[i].result = arrays_[i];
  arrays_.clear();
  note_new_results(charged_, spare_);
}

}  // namespace wrenlite::c
