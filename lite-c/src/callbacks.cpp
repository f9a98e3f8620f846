// The host's functions that a network calls.
#include "lite-c/network_c.h"
#include "lite-c/src/convert.h"
#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"

using namespace wrenlite::c;

namespace {

class FunctionAllocator final : public lite::Allocator {
 public:
  FunctionAllocator(LiteAllocate allocate, LiteFree release)
      : allocate_(not_null(allocate, "the function that allocates")),
        release_(not_null(release, "the function that frees")) {}

  void* allocate(LiteDeviceType device_type, int device_id, size_t size, size_t align) override {
    return allocate_(device_type, device_id, size, align);
  }

  void free(LiteDeviceType device_type, int device_id, void* memory) override {
    release_(device_type, device_id, memory);
  }

 private:
  LiteAllocate allocate_;
  LiteFree release_;
};

using TensorCallback = std::function<void(const LiteIO*, const LiteTensor*, size_t)>;

/// Lists the tensors in the order of LITE_get_all_input_name or LITE_get_all_output_name.
void set_tensor_callback(LiteNetwork network, LiteTensorPhase phase, TensorCallback callback) {
  const ModelEntry entry = entry_of(network);
  const auto wrapper = [phase, callback = std::move(callback), loans = entry.loans,
                        weak = std::weak_ptr(entry.network)](const lite::TensorsByName& by_name) {
    // The asynchronous callback, which comes first, may have destroyed the network.
    const std::shared_ptr<lite::Network> owner = weak.lock();
    if (!owner) return;
    std::vector<LiteIO> ports;
    std::vector<LiteTensor> tensors;
    for (const std::string& name :
         phase == LITE_INPUT ? owner->get_all_input_name() : owner->get_all_output_name()) {
      const auto& [io, tensor] = by_name.at(name);
      ports.push_back(to_c(io));
      tensors.push_back(loans->lend(tensor));
    }
    callback(ports.data(), tensors.data(), ports.size());
  };
  if (phase == LITE_INPUT) {
    entry.network->set_start_callback(wrapper);
  } else {
    entry.network->set_finish_callback(wrapper);
  }
}

template <class Function>
auto with_data(Function function, void* user_data) {
  return [function = not_null(function, "the callback"), user_data](auto... arguments) {
    function(arguments..., user_data);
  };
}

}  // namespace

int LITE_set_start_callback(LiteNetwork network, LiteStartCallback callback) {
  return guard(
      [&] { set_tensor_callback(network, LITE_INPUT, not_null(callback, "the callback")); });
}

int LITE_set_start_callback_with_userdata(LiteNetwork network, LiteStartCallbackWithData callback,
                                          void* user_data) {
  return guard([&] { set_tensor_callback(network, LITE_INPUT, with_data(callback, user_data)); });
}

int LITE_set_finish_callback(LiteNetwork network, LiteFinishCallback callback) {
  return guard(
      [&] { set_tensor_callback(network, LITE_OUTPUT, not_null(callback, "the callback")); });
}

int LITE_set_finish_callback_with_userdata(LiteNetwork network, LiteFinishCallbackWithData callback,
                                           void* user_data) {
  return guard([&] { set_tensor_callback(network, LITE_OUTPUT, with_data(callback, user_data)); });
}

int LITE_set_async_callback(LiteNetwork network, LiteAsyncCallback callback) {
  return guard(
      [&] { network_of(network)->set_async_callback(not_null(callback, "the callback")); });
}

int LITE_set_async_callback_with_userdata(LiteNetwork network, LiteAsyncCallbackWithData callback,
                                          void* user_data) {
  return guard([&] { network_of(network)->set_async_callback(with_data(callback, user_data)); });
}

int LITE_set_runtime_thread_affinity(LiteNetwork network, LiteThreadAffinityCallback callback) {
  return guard([&] { lite::Runtime::set_runtime_thread_affinity(network_of(network), callback); });
}

int LITE_set_memory_allocator(LiteNetwork network, LiteAllocate allocate, LiteFree release) {
  return guard([&] {
    const std::shared_ptr<lite::Network> target = network_of(network);
    lite::Runtime::set_memory_allocator(target,
                                        std::make_shared<FunctionAllocator>(allocate, release));
  });
}
