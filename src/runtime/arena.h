#pragma once

#include <memory>

#include "dnn/core/buffer.h"

namespace wrenlite {

/// The working memory of runs. Nothing in it lasts from one run to the next, so sessions that never
/// run at the same time can share one.
class Arena {
 public:
  /// While it lives, a plan is running in the arena.
  class Use {
   public:
    explicit Use(Arena& arena) : arena_(arena) { arena.is_in_use_ = true; }
    ~Use() { arena_.is_in_use_ = false; }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;

   private:
    Arena& arena_;
  };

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
  /// Whether that freed anything.
  bool release_if_idle() {
    if (is_in_use_ || size() == 0) return false;
    release();
    return true;
  }
  int64_t size() const { return memory_.size(); }

 private:
  std::shared_ptr<Allocator> allocator_;
  Buffer memory_;
  bool is_in_use_ = false;
};

}  // namespace wrenlite
