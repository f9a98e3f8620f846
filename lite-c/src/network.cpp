// Making, loading and running a network, and finding its inputs and outputs.
#include "lite-c/network_c.h"
#include "lite-c/src/config_by_pointer.h"
#include "lite-c/src/convert.h"
#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"
#include "lite-c/wrenlite_c.h"

using namespace wrenlite::c;

namespace {

constexpr LiteOptions kDefaultOptions = {
    .var_sanity_check_first_run = 1, .graph_opt_level = 2, .async_exec_level = 1};

int list_names(LiteNetwork network, size_t* count, const char** names,
               std::vector<std::string> (lite::Network::*get)() const) {
  return guard([&] {
    const ModelEntry entry = entry_of(network);
    const std::vector<std::string> all = (*entry.network.*get)();
    if (count != nullptr) *count = all.size();
    if (names == nullptr) return;
    for (const std::string& name : all) *names++ = entry.loans->lend(name);
  });
}

/// A C function that gives a tensor or string of the network's.
template <class T, class Get>
int lend(LiteNetwork network, T* result, const Get& get) {
  return guard_result(result, [&] {
    const ModelEntry entry = entry_of(network);
    return entry.loans->lend(get(*entry.network));
  });
}

}  // namespace

const LiteOptions default_option = kDefaultOptions;
const LiteIO default_io = {.is_host = 1, .io_type = LITE_IO_VALUE};

LiteConfig* default_config() {
  static LiteConfig config = {.device_id = -1, .device_type = LITE_CPU, .options = kDefaultOptions};
  return &config;
}

LiteNetworkIO* default_network_io() {
  static LiteNetworkIO io = {};
  return &io;
}

int LITE_make_default_network(LiteNetwork* network) {
  return guard_result(network, [] { return add_network(std::make_shared<lite::Network>()); });
}

int wrenlite_shim_make_network(LiteNetwork* network, const LiteConfig* config,
                               const LiteNetworkIO* io) {
  return guard_result(network, [&] {
    return add_network(std::make_shared<lite::Network>(from_c(*config), from_c(*io)));
  });
}

int LITE_make_network(LiteNetwork* network, LiteConfig config, LiteNetworkIO io) {
  return wrenlite_shim_make_network(network, &config, &io);
}

int LITE_make_network_config(LiteNetwork* network, LiteConfig config) {
  const LiteNetworkIO io = {};
  return wrenlite_shim_make_network(network, &config, &io);
}

int LITE_destroy_network(LiteNetwork network) {
  return guard([&] { destroy_network(network); });
}

int LITE_load_model_from_path(LiteNetwork network, const char* path) {
  return guard([&] { network_of(network)->load_model(not_null(path, "the path")); });
}

int LITE_load_model_from_mem(LiteNetwork network, void* model, size_t size) {
  return guard([&] { network_of(network)->load_model(model, size); });
}

int wrenlite_load_mapped(LiteNetwork network, const char* path) {
  return guard([&] { network_of(network)->load_mapped_model(not_null(path, "the path")); });
}

int wrenlite_load_borrowed(LiteNetwork network, const void* model, size_t size) {
  return guard([&] { network_of(network)->load_borrowed_model(model, size); });
}

int LITE_shared_weight_with_network(LiteNetwork network, LiteNetwork source) {
  return guard(
      [&] { lite::Runtime::shared_weight_with_network(network_of(network), network_of(source)); });
}

int LITE_forward(LiteNetwork network) {
  return guard([&] { network_of(network)->forward(); });
}

int LITE_wait(LiteNetwork network) {
  return guard([&] { network_of(network)->wait(); });
}

int LITE_get_io_tensor(LiteNetwork network, const char* name, LiteTensorPhase phase,
                       LiteTensor* tensor) {
  return lend(network, tensor, [&](lite::Network& owner) {
    return owner.get_io_tensor(not_null(name, "the name"), phase);
  });
}

int LITE_get_discrete_tensor(LiteNetwork network, const char* name, size_t index,
                             LiteTensorPhase phase, LiteTensor* tensor) {
  return lend(network, tensor, [&](lite::Network& owner) {
    const auto pieces = owner.get_discrete_tensors(not_null(name, "the name"), phase);
    wrenlite::require(index < pieces.size(), "there is no piece {}: input '{}' has {}", index, name,
                      pieces.size());
    return pieces[index];
  });
}

int LITE_get_input_name(LiteNetwork network, size_t index, const char** name) {
  return lend(network, name, [&](lite::Network& owner) { return owner.get_input_name(index); });
}

int LITE_get_output_name(LiteNetwork network, size_t index, const char** name) {
  return lend(network, name, [&](lite::Network& owner) { return owner.get_output_name(index); });
}

int LITE_get_all_input_name(LiteNetwork network, size_t* count, const char** names) {
  return list_names(network, count, names, &lite::Network::get_all_input_name);
}

int LITE_get_all_output_name(LiteNetwork network, size_t* count, const char** names) {
  return list_names(network, count, names, &lite::Network::get_all_output_name);
}

int LITE_get_model_extra_info(LiteNetwork network, const char** info, int* size) {
  return lend(network, info, [&](lite::Network& owner) {
    const std::string& text = owner.get_model_extra_info();
    *not_null(size, "the pointer for the size") = static_cast<int>(text.size());
    return text;
  });
}
