#include "lite-c/src/result_memory.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>
#include <utility>

#include "dnn/core/arithmetic.h"
#include "dnn/core/budget.h"
#include "dnn/core/buffer.h"
#include "dnn/core/platform.h"
#include "dnn/core/process.h"
#include "dnn/core/selection.h"
#include "lite-c/wrenlite_c.h"

namespace wrenlite::c {

/// Lies just before a result.
struct ResultHeader {
  void* block;
  int64_t capacity;
  std::weak_ptr<SpareResults> home;
  /// While it is spare, the block that was freed before it.
  ResultHeader* older = nullptr;
};

namespace {

constexpr bool kKeepsSpareResults = is_selected("feature", "spare_results");
// The allocator reuses smaller blocks by itself.
constexpr int64_t kLeastSpareBytes = 64 << 10;

void release(ResultHeader* header) {
  void* block = header->block;
  if constexpr (kKeepsSpareResults) header->~ResultHeader();
  platform::deallocate(block);
}

/// Rounds up by at most an eighth, so that an output that grows a little in each run, as a KV cache
/// does, fits the block that an earlier one has left.
int64_t size_class(int64_t bytes) {
  return round_up(std::max<int64_t>(bytes, 1),
                  std::max<int64_t>(std::bit_floor<uint64_t>(bytes) / 8, 1));
}

platform::ProcessMutex& spare_results_mutex() {
  static auto* const mutex = new platform::ProcessMutex;
  return *mutex;
}

}  // namespace

class SpareResults : public std::enable_shared_from_this<SpareResults> {
 public:
  SpareResults() = default;
  SpareResults(const SpareResults&) = delete;
  SpareResults& operator=(const SpareResults&) = delete;
  ~SpareResults() { release_from(newest_); }

  /// A block of this capacity or up to twice it, or null.
  ResultHeader* take(int64_t capacity) {
    const std::lock_guard lock(spare_results_mutex());
    ResultHeader** best = nullptr;
    for (ResultHeader** link = &newest_; *link != nullptr; link = &(*link)->older) {
      const int64_t own = (*link)->capacity;
      if (own >= capacity && own / 2 <= capacity && (best == nullptr || own < (*best)->capacity))
        best = link;
    }
    return best != nullptr ? std::exchange(*best, (*best)->older) : nullptr;
  }

  void give(ResultHeader* header) {
    std::unique_lock lock(spare_results_mutex());
    header->older = std::exchange(newest_, header);
    trim(lock);
  }

  /// The limit follows a larger run at once, and smaller ones by an eighth each.
  void note_run(int64_t bytes) {
    if (bytes < kLeastSpareBytes && limit_.load(std::memory_order_relaxed) < kLeastSpareBytes)
      return;
    std::unique_lock lock(spare_results_mutex());
    limit_ = std::max(limit_ - limit_ / 8, 2 * bytes);
    trim(lock);
  }

 private:
  static void release_from(ResultHeader* header) {
    while (header != nullptr) release(std::exchange(header, header->older));
  }

  /// Releases the oldest blocks, without the lock.
  void trim(std::unique_lock<platform::ProcessMutex>& lock) {
    ResultHeader** link = &newest_;
    for (int64_t room = limit_; *link != nullptr && (room -= (*link)->capacity) >= 0;)
      link = &(*link)->older;
    ResultHeader* excess = std::exchange(*link, nullptr);
    lock.unlock();
    release_from(excess);
  }

  ResultHeader* newest_ = nullptr;
  std::atomic<int64_t> limit_ = 0;
};

std::shared_ptr<SpareResults> make_spare_results() {
  return kKeepsSpareResults ? std::make_shared<SpareResults>() : nullptr;
}

// It aligns the block itself. glibc would not reuse a freed block for an aligned request of the
// same size, and a decoder's heap would grow fourfold.
void* allocate_result(int64_t bytes, SpareResults* spare) {
  const int64_t capacity = size_class(bytes);
  const bool is_large = kKeepsSpareResults && spare != nullptr && capacity >= kLeastSpareBytes;
  if (ResultHeader* header = is_large ? spare->take(capacity) : nullptr) return header + 1;
  constexpr int64_t kHeader = sizeof(ResultHeader);
  auto* block = static_cast<std::byte*>(
      platform::allocate(capacity + kHeader + kBufferAlignment, alignof(std::max_align_t)));
  if (block == nullptr) fail_to_allocate(bytes);
  std::byte* result = block + kHeader;
  result += -reinterpret_cast<uintptr_t>(result) % kBufferAlignment;
  auto* header = new (result - kHeader) ResultHeader{block, capacity};
  if (is_large) header->home = spare->weak_from_this();
  return result;
}

void note_new_results(int64_t bytes, SpareResults* spare) {
  if (kKeepsSpareResults && spare != nullptr) spare->note_run(bytes);
}

}  // namespace wrenlite::c

void wrenlite_free(void* data) {
  using namespace wrenlite::c;
  if (data == nullptr) return;
  ResultHeader* header = static_cast<ResultHeader*>(data) - 1;
  if constexpr (kKeepsSpareResults) {
    if (const auto home = header->home.lock()) return home->give(header);
  }
  release(header);
}
