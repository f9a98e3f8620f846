#pragma once

#include <memory>

#include "dnn/core/buffer.h"
#include "dnn/core/platform.h"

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
      // Shapes that grow by a little in each run must not make each run allocate.
      const bool creeps = bytes <= kMostBytesToRoundUp && bytes - size() < size() / 4;
      release();
      memory_ = Buffer(creeps ? bytes + bytes / 4 : bytes, allocator_);
    }
    return memory_.data();
  }

  /// An empty arena with the same allocator.
  Arena sibling() const { return Arena(allocator_); }

  void release() { memory_ = Buffer(); }
  /// As release(), but its pages also leave the process if the C library keeps the block.
  void return_to_system() {
    if (!allocator_) platform::drop_pages(memory_.data(), memory_.size());
    release();
  }
  /// Whether that freed anything.
  bool release_if_idle() {
    if (is_in_use_ || size() == 0) return false;
    release();
    return true;
  }
  int64_t size() const { return memory_.size(); }

 private:
  static constexpr int64_t kMostBytesToRoundUp = 4 << 20;

  std::shared_ptr<Allocator> allocator_;
  Buffer memory_;
  bool is_in_use_ = false;
};

}  // namespace wrenlite
