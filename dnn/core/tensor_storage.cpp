#include "dnn/core/tensor_storage.h"

#include <cstring>
#include <unordered_map>
#include <utility>

#include "dnn/core/platform.h"
#include "dnn/core/process.h"

namespace wrenlite {
namespace {

// As many as the sizes in a block of a transformer or a residual network.
constexpr size_t kMostSpares = 4;
// Bounds what they add to the peak.
constexpr int64_t kLargestSpare = int64_t{4} << 20;

thread_local TensorStorage::Recycling* recycling = nullptr;

/// The shared constants that are alive, by a hash of their elements. It owns none of them.
class Directory {
 public:
  /// The storage that has this hash and type. If there is none, that of `tensor` becomes it.
  std::shared_ptr<TensorStorage> find_or_add(size_t hash, const Tensor& tensor) {
    const std::lock_guard lock(mutex_);
    if (entries_ == nullptr) entries_ = new std::unordered_map<size_t, Entry>;
    if (entries_->size() >= next_sweep_) {
      std::erase_if(*entries_, [](const auto& entry) { return entry.second.storage.expired(); });
      next_sweep_ = 2 * entries_->size() + 16;
    }
    Entry& entry = (*entries_)[hash];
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
  /// Made under the lock and never destroyed, so that it is safe across fork and during exit.
  std::unordered_map<size_t, Entry>* entries_ = nullptr;
  size_t next_sweep_ = 0;
};

constinit Directory directory;

}  // namespace

TensorStorage::Recycling::Recycling() : outer_(std::exchange(recycling, this)) {}

TensorStorage::Recycling::~Recycling() { recycling = outer_; }

void TensorStorage::Recycling::give(Buffer buffer) {
  if (buffer.size() == 0 || buffer.size() > kLargestSpare) return;
  if (spares_.size() == kMostSpares) spares_.erase(spares_.begin());
  spares_.push_back(std::move(buffer));
}

Buffer TensorStorage::Recycling::take(int64_t bytes) {
  for (auto spare = spares_.begin(); spare != spares_.end(); ++spare) {
    if (spare->size() != bytes) continue;
    Buffer taken = std::move(*spare);
    spares_.erase(spare);
    return taken;
  }
  return Buffer(bytes);
}

TensorStorage::TensorStorage(Buffer elements)
    : pinned_(elements.data()),
      source_(Source::owned),
      bytes_(elements.size()),
      buffer_(std::move(elements)) {}

TensorStorage::TensorStorage(SharedBytes elements, Source source)
    : pinned_(const_cast<void*>(elements.data.get())),
      source_(source),
      bytes_(elements.size),
      borrowed_(std::move(elements.data)) {}

TensorStorage::TensorStorage(int64_t bytes, LateRead read)
    : pinned_(nullptr), source_(Source::owned), bytes_(bytes), late_read_(std::move(read)) {}

Tensor TensorStorage::share(Tensor made) {
  const size_t bytes = made.type().bytes();
  if (bytes < kLeastSharedBytes || made.storage().use_count() > 1) return made;
  const std::string_view elements(static_cast<const char*>(made.data()), bytes);
  // Nothing releases it before it has been packed, so `elements` stays valid here.
  made.storage()->seal();

  const auto known = directory.find_or_add(std::hash<std::string_view>()(elements), made);
  if (known == made.storage()) return made;
  bool is_equal = false;
  known->read(
      [&](const void* other) { is_equal = std::memcmp(other, elements.data(), bytes) == 0; });
  return is_equal ? Tensor(made.type(), known) : made;
}

void* TensorStorage::pin() {
  if (void* known = pinned_.load(std::memory_order_acquire)) return known;
  const std::lock_guard lock(mutex_);
  return pinned_ = elements();
}

const TensorStorage::Form* TensorStorage::reversible_form() const {
  for (const auto& [key, form] : forms_) {
    if (form.unpack) return &form;
  }
  return nullptr;
}

void* TensorStorage::elements() {
  if (source_ != Source::owned) return const_cast<void*>(borrowed_.get());
  if (buffer_.data() == nullptr) {
    Buffer restored(bytes_);
    if (const Form* form = reversible_form()) {
      form->unpack(form->packed.data.get(), restored.data());
    } else {
      late_read_({restored.data(), static_cast<size_t>(bytes_)});
    }
    buffer_ = std::move(restored);
  }
  return buffer_.data();
}

void TensorStorage::read(FunctionRef<void(const void*)> reader) {
  const std::lock_guard lock(mutex_);
  const bool was_released = source_ == Source::owned && buffer_.data() == nullptr;
  reader(elements());
  if (was_released && pinned_ == nullptr) buffer_ = Buffer();
}

std::shared_ptr<const Buffer> TensorStorage::derived(const std::string& key,
                                                     FunctionRef<Buffer()> make) {
  const std::lock_guard lock(mutex_);
  Form& form = forms_[key];
  if (!form.derived) form = {.derived = std::make_shared<const Buffer>(make())};
  return form.derived;
}

std::shared_ptr<const void> TensorStorage::packed(const Packing& packing) {
  const std::lock_guard lock(mutex_);
  Form& form = forms_[packing.key];
  if (!form.packed.data || form.packed.size != packing.bytes) {
    const auto buffer = std::make_shared<const Buffer>(
        recycling != nullptr ? recycling->take(packing.bytes) : Buffer(packing.bytes));
    packing.pack(elements(), buffer->data());
    form.packed = {{buffer, buffer->data()}, packing.bytes};
  }
  // Also for a form from a file, whose inverse only the kernel knows.
  if (!form.unpack) form.unpack = packing.unpack;
  return form.packed.data;
}

void TensorStorage::add_packed(const std::string& key, SharedBytes form) {
  const std::lock_guard lock(mutex_);
  Form& entry = forms_[key];
  if (!entry.packed.data && !entry.derived) entry.packed = std::move(form);
}

void TensorStorage::for_each_packed(
    FunctionRef<void(const std::string&, const SharedBytes&)> visit) {
  const std::lock_guard lock(mutex_);
  for (const auto& [key, form] : forms_) {
    if (form.packed.data) visit(key, form.packed);
  }
}

void TensorStorage::seal() {
  const std::lock_guard lock(mutex_);
  if (is_sealed_) return;
  is_sealed_ = true;
  pinned_ = nullptr;
}

void TensorStorage::release() {
  const std::lock_guard lock(mutex_);
  if (pinned_ != nullptr) return;
  if (source_ == Source::mapped_file) platform::drop_pages(borrowed_.get(), bytes_);
  if (source_ != Source::owned || reversible_form() == nullptr) return;
  Buffer released = std::exchange(buffer_, Buffer());
  if (recycling != nullptr) recycling->give(std::move(released));
}

}  // namespace wrenlite
