#include "dnn/core/shared_constant.h"

#include <cstring>
#include <unordered_map>

#include "dnn/core/process.h"
#include "dnn/core/tensor_storage.h"

namespace wrenlite {
namespace {

/// The shared constants that are alive, by a hash of their elements.
class Directory {
 public:
  /// The storage that has this hash and type. If there is none, that of `tensor` becomes it.
  std::shared_ptr<TensorStorage> find_or_add(size_t hash, const Tensor& tensor) {
    const std::lock_guard lock(mutex_);
    if (entries_.size() >= next_sweep_) {
      std::erase_if(entries_, [](const auto& entry) { return entry.second.storage.expired(); });
      next_sweep_ = 2 * entries_.size() + 16;
    }
    Entry& entry = entries_[hash];
    std::shared_ptr<TensorStorage> known = entry.storage.lock();
    if (!known) entry = {tensor.dtype(), tensor.size(), tensor.storage()};
    const bool suits = known && entry.dtype == tensor.dtype() && entry.size == tensor.size();
    return suits ? known : tensor.storage();
  }

 private:
  struct Entry {
    DType dtype;
    int64_t size;
    std::weak_ptr<TensorStorage> storage;
  };

  platform::ProcessMutex mutex_;
  std::unordered_map<size_t, Entry> entries_;
  size_t next_sweep_ = 0;
};

}  // namespace

Tensor share_constant(Tensor made) {
  const size_t bytes = made.type().bytes();
  if (bytes < kLeastSharedBytes || made.storage().use_count() > 1) return made;
  const std::string_view elements(static_cast<const char*>(made.data()), bytes);
  // Nothing releases it before it has been packed, so `elements` stays valid here.
  made.storage()->seal();

  static auto* const directory = new Directory;
  const auto known = directory->find_or_add(std::hash<std::string_view>()(elements), made);
  if (known == made.storage()) return made;
  bool is_equal = false;
  known->read(
      [&](const void* other) { is_equal = std::memcmp(other, elements.data(), bytes) == 0; });
  known->release();
  return is_equal ? Tensor(made.type(), known) : made;
}

}  // namespace wrenlite
