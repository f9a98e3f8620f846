#include "dnn/core/tensor_storage.h"

#include <algorithm>
#include <utility>

#include "dnn/core/platform.h"
#include "dnn/core/recycling.h"

namespace wrenlite {
namespace {

template <class Forms>
auto find_reversible(const Forms& forms) {
  return std::find_if(forms.begin(), forms.end(),
                      [](const auto& entry) { return entry.second.unpack != nullptr; });
}

}  // namespace

TensorStorage::TensorStorage(Buffer elements)
    : in_use_(elements.data()),
      source_(Source::owned),
      bytes_(elements.size()),
      buffer_(std::move(elements)) {}

TensorStorage::TensorStorage(SharedBytes elements, Source source)
    : in_use_(const_cast<void*>(elements.data.get())),
      source_(source),
      bytes_(elements.size),
      borrowed_(std::move(elements.data)) {}

TensorStorage::TensorStorage(int64_t bytes, LateRead read)
    : in_use_(nullptr), source_(Source::owned), bytes_(bytes), late_read_(std::move(read)) {}

void* TensorStorage::data() {
  if (void* known = in_use_.load(std::memory_order_acquire)) return known;
  const std::lock_guard lock(mutex_);
  return in_use_ = elements();
}

void* TensorStorage::elements() {
  if (source_ != Source::owned) return const_cast<void*>(borrowed_.get());
  if (buffer_.data() == nullptr) {
    Buffer restored(bytes_);
    if (const auto form = find_reversible(packed_); form != packed_.end()) {
      form->second.unpack(form->second.bytes.data.get(), restored.data());
    } else {
      late_read_({restored.data(), static_cast<size_t>(bytes_)});
    }
    buffer_ = std::move(restored);
  }
  return buffer_.data();
}

void TensorStorage::read(FunctionRef<void(const void*)> reader) {
  const std::lock_guard lock(mutex_);
  reader(elements());
}

std::shared_ptr<const Buffer> TensorStorage::derived(const std::string& key,
                                                     FunctionRef<Buffer()> make) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Buffer>& entry = derived_[key];
  if (!entry) entry = std::make_shared<const Buffer>(make());
  return entry;
}

std::shared_ptr<const void> TensorStorage::packed(const Packing& packing) {
  const std::lock_guard lock(mutex_);
  const auto known = packed_.find(packing.key);
  if (known != packed_.end() && known->second.bytes.size == packing.bytes) {
    // A form that came from a file has no inverse until a kernel asks for it.
    if (!known->second.unpack) known->second.unpack = packing.unpack;
    return known->second.bytes.data;
  }
  const auto buffer = std::make_shared<const Buffer>(Recycling::take(packing.bytes));
  packing.pack(elements(), buffer->data());
  Form& form = packed_[packing.key];
  form = {{{buffer, buffer->data()}, packing.bytes}, packing.unpack};
  return form.bytes.data;
}

void TensorStorage::add_packed(const std::string& key, SharedBytes form) {
  const std::lock_guard lock(mutex_);
  packed_.try_emplace(key, Form{std::move(form)});
}

void TensorStorage::for_each_packed(
    FunctionRef<void(const std::string&, const SharedBytes&)> visit) {
  const std::lock_guard lock(mutex_);
  for (const auto& [key, form] : packed_) visit(key, form.bytes);
}

void TensorStorage::seal() {
  const std::lock_guard lock(mutex_);
  if (is_sealed_) return;
  is_sealed_ = true;
  in_use_ = nullptr;
}

void TensorStorage::release() {
  const std::lock_guard lock(mutex_);
  if (in_use_ != nullptr) return;
  if (source_ == Source::mapped_file) platform::drop_file_pages(borrowed_.get(), bytes_);
  if (source_ == Source::owned && find_reversible(packed_) != packed_.end())
    Recycling::give(std::exchange(buffer_, Buffer()));
}

}  // namespace wrenlite
