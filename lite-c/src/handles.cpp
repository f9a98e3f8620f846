#include "lite-c/src/handles.h"

#include <atomic>
#include <bit>
#include <unordered_map>

#include "dnn/core/process.h"
#include "lite-c/src/guard.h"
#include "lite/src/network_core.h"
#include "runtime/stream.h"

namespace wrenlite::c {
namespace {

/// One counter serves both kinds, so that a tensor cannot pass for a network.
void* new_handle() {
  static std::atomic<uintptr_t> next = 0x10000;
  return std::bit_cast<void*>(next.fetch_add(16));
}

template <class Entry>
class Table {
 public:
  /// Never destroyed, since the host may destroy handles from its own destructors.
  static Table& instance() {
    static auto* const table = new Table;
    return *table;
  }

  void* add(Entry entry) {
    void* handle = new_handle();
    const std::lock_guard lock(mutex_);
    entries_.emplace(handle, std::move(entry));
    return handle;
  }

  /// An empty entry if there is none.
  Entry find(void* handle) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(handle);
    return found == entries_.end() ? Entry() : found->second;
  }

  void change(void* handle, FunctionRef<void(Entry&)> change) {
    const std::lock_guard lock(mutex_);
    if (const auto found = entries_.find(handle); found != entries_.end()) change(found->second);
  }

  void remove(void* handle) {
    std::unique_lock lock(mutex_);
    const auto removed = entries_.extract(handle);
    // Destroying an entry can run the host's code, and remove other entries.
    lock.unlock();
  }

 private:
  platform::ProcessMutex mutex_;
  std::unordered_map<void*, Entry> entries_;
};

struct TensorEntry {
  std::shared_ptr<lite::Tensor> tensor;
  bool is_lent = false;
};

using Networks = Table<ModelEntry>;
using Tensors = Table<TensorEntry>;

}  // namespace

Loans::~Loans() {
  for (const auto& [tensor, handle] : tensors_) Tensors::instance().remove(handle);
}

LiteTensor Loans::lend(const std::shared_ptr<lite::Tensor>& tensor) {
  const std::lock_guard lock(mutex_);
  LiteTensor& handle = tensors_[tensor.get()];
  if (handle == nullptr) handle = Tensors::instance().add({tensor, /*is_lent=*/true});
  return handle;
}

const char* Loans::lend(const std::string& text) {
  const std::lock_guard lock(mutex_);
  return strings_.insert(text).first->c_str();
}

Model& ModelEntry::model() const {
  return network ? NetworkCore::of(network).model().engine() : *own_model;
}

Budget& ModelEntry::budget() const {
  return network ? NetworkCore::of(network).budget() : *own_model->budget();
}

Loans::Description ModelEntry::description() const {
  return network ? NetworkCore::of(network).settings().description : loans->description();
}

void ModelEntry::wait_for_network() const {
  if (network) NetworkCore::of(network).require_no_queued_run();
}

WrenliteModel add_model(std::shared_ptr<Model> model, Loans::Description description,
                        std::shared_ptr<Overrides> overrides) {
  return Networks::instance().add({.loans = std::make_shared<Loans>(std::move(description)),
                                   .own_model = std::move(model),
                                   .overrides = std::move(overrides)});
}

WrenliteModel add_stream(const std::shared_ptr<Stream>& stream, Loans::Description description) {
  return Networks::instance().add({.loans = std::make_shared<Loans>(std::move(description)),
                                   .own_model = stream->model(),
                                   .stream = stream});
}

ModelEntry model_entry_of(WrenliteModel handle) {
  ModelEntry entry = Networks::instance().find(not_null(handle, "the network handle"));
  if (entry.loans) return entry;
  fail_as(ErrorKind::bad_input, "the handle is not a network's, or it has been destroyed");
}

void set_diagnostics(WrenliteModel handle, std::shared_ptr<const Diagnostics> diagnostics) {
  Networks::instance().change(handle,
                              [&](ModelEntry& entry) { entry.diagnostics.swap(diagnostics); });
}

LiteNetwork add_network(std::shared_ptr<lite::Network> network) {
  return Networks::instance().add({std::make_shared<Loans>(), std::move(network)});
}

ModelEntry entry_of(LiteNetwork handle) {
  ModelEntry entry = model_entry_of(handle);
  if (entry.network) return entry;
  fail_as(ErrorKind::bad_input, "the handle is a WrenliteModel, and this call needs a LiteNetwork");
}

void destroy_network(LiteNetwork handle) {
  const ModelEntry entry = Networks::instance().find(not_null(handle, "the network handle"));
  // The callbacks of a run in flight may still use the handle.
  if (entry.network) NetworkCore::of(entry.network).settle();
  Networks::instance().remove(handle);
}

LiteTensor add_tensor(std::shared_ptr<lite::Tensor> tensor) {
  return Tensors::instance().add({std::move(tensor)});
}

std::shared_ptr<lite::Tensor> tensor_of(LiteTensor handle) {
  TensorEntry entry = Tensors::instance().find(not_null(handle, "the tensor handle"));
  require(entry.tensor != nullptr,
          "the handle is not a tensor's, or it or its network has been destroyed");
  return std::move(entry.tensor);
}

void destroy_tensor(LiteTensor handle) {
  Tensors& tensors = Tensors::instance();
  if (!tensors.find(not_null(handle, "the tensor handle")).is_lent) tensors.remove(handle);
}

}  // namespace wrenlite::c
