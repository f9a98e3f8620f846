#pragma once

#include <memory>

#include "dnn/core/buffer.h"

namespace wrenlite {

/// The working memory of runs. Nothing in it lasts from one run to the next, so sessions that never
/// run at the same time can share one.
class Arena {
 public:
  explicit Arena(std::shared_ptr<Allocator> allocator = nullptr)
      : allocator_(std::move(allocator)) {}

  /// At least `bytes` of memory. Growing discards the contents.
  std::byte* reserve(int64_t bytes) {
    if (memory_.data() == nullptr || bytes > memory_.size()) {
      release();
      memory_ = Buffer(bytes, allocator_);
    }
    return memory_.data();
  }

  /// An empty arena with the same allocator.
  Arena sibling() const { return Arena(allocator_); }

  void release() { memory_ = Buffer(); }
  int64_t size() const { return memory_.size(); }

 private:
  std::shared_ptr<Allocator> allocator_;
  Buffer memory_;
};

}  // namespace wrenlite
