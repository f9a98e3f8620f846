// A network's setters and getters.
#include "lite-c/src/arguments.h"
#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"
#include "lite-c/wrenlite_c.h"
#include "lite/src/network_core.h"

using namespace wrenlite::c;
using lite::Runtime;

int LITE_set_cpu_threads_number(LiteNetwork network, size_t threads) {
  return guard([&] { Runtime::set_cpu_threads_number(network_of(network), threads); });
}

int LITE_get_cpu_threads_number(LiteNetwork network, size_t* threads) {
  return guard_result(threads,
                      [&] { return Runtime::get_cpu_threads_number(network_of(network)); });
}

int LITE_set_cpu_inplace_mode(LiteNetwork network) {
  return guard([&] { Runtime::set_cpu_inplace_mode(network_of(network)); });
}

int LITE_is_cpu_inplace_mode(LiteNetwork network, int* is_inplace) {
  return guard_result(is_inplace,
                      [&] { return Runtime::is_cpu_inplace_mode(network_of(network)); });
}

int LITE_set_device_id(LiteNetwork network, int device_id) {
  return guard([&] { network_of(network)->set_device_id(device_id); });
}

int LITE_get_device_id(LiteNetwork network, int* device_id) {
  return guard_result(device_id, [&] { return network_of(network)->get_device_id(); });
}

int LITE_set_stream_id(LiteNetwork network, int stream_id) {
  return guard([&] { network_of(network)->set_stream_id(stream_id); });
}

int LITE_get_stream_id(LiteNetwork network, int* stream_id) {
  return guard_result(stream_id, [&] { return network_of(network)->get_stream_id(); });
}

int LITE_get_device_type(LiteNetwork network, LiteDeviceType* device_type) {
  return guard_result(device_type, [&] { return network_of(network)->get_device_type(); });
}

int LITE_extra_configure(LiteNetwork network, LiteExtraConfig config) {
  return guard(
      [&] { network_of(network)->extra_configure({config.disable_configure_by_model_info != 0}); });
}

int LITE_share_runtime_memroy(LiteNetwork network, LiteNetwork source) {
  return guard(
      [&] { Runtime::share_runtime_memory_with(network_of(network), network_of(source)); });
}

int LITE_use_tensorrt(LiteNetwork network) {
  return guard([&] { Runtime::use_tensorrt(network_of(network)); });
}

int LITE_set_network_algo_policy(LiteNetwork network, LiteAlgoSelectStrategy strategy) {
  return guard([&] { Runtime::set_network_algo_policy(network_of(network), strategy); });
}

int LITE_set_network_algo_fastrun_config(LiteNetwork network, unsigned int /*shared_batch_size*/,
                                         int /*binary_equal_between_batch*/) {
  return guard([&] { network_of(network); });
}

int LITE_set_network_algo_workspace_limit(LiteNetwork network, size_t bytes) {
  return guard([&] { Runtime::set_network_algo_workspace_limit(network_of(network), bytes); });
}

int LITE_enable_global_layout_transform(LiteNetwork network) {
  return guard([&] { Runtime::enable_global_layout_transform(network_of(network)); });
}

int wrenlite_set_precision(LiteNetwork network, WrenlitePrecision precision) {
  return guard([&] {
    wrenlite::NetworkCore::of(network_of(network)).settings_to_change("the precision").precision =
        from_c(precision);
  });
}
