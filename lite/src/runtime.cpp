#include "formats/wren/save.h"
#include "lite/network.h"
#include "lite/src/network_core.h"

namespace lite {
namespace {

using wrenlite::NetworkCore;

template <class... Source>
NetworkIO io_info(Config config, const Source&... source) {
  // Layouts depend on neither the device nor optimisation.
  config.device_type = LITE_CPU;
  config.options.graph_opt_level = 0;
  const auto network = std::make_shared<Network>(config);
  network->load_model(source...);
  const auto list = [](const std::vector<wrenlite::IoTensor>& all) {
    std::vector<IO> result;
    result.reserve(all.size());
    for (const auto& each : all) {
      result.push_back({.name = each.io.name, .config_layout = each.tensor->get_layout()});
    }
    return result;
  };
  const wrenlite::IoTensors& tensors = NetworkCore::of(network).model().tensors();
  return {list(tensors.inputs()), list(tensors.outputs())};
}

}  // namespace

void Runtime::set_cpu_threads_number(NetworkPtr network, size_t threads) {
  NetworkCore::of(network).settings_to_change("the number of threads").threads =
      std::max<size_t>(threads, 1);
}

size_t Runtime::get_cpu_threads_number(NetworkPtr network) {
  return NetworkCore::of(network).settings().threads;
}

void Runtime::set_cpu_inplace_mode(NetworkPtr network) {
  NetworkCore::of(network).settings_to_change("inplace mode").inplace = true;
}

bool Runtime::is_cpu_inplace_mode(NetworkPtr network) {
  return NetworkCore::of(network).settings().inplace;
}

void Runtime::set_memory_allocator(NetworkPtr network,
                                   const std::shared_ptr<Allocator>& allocator) {
  wrenlite::require(allocator != nullptr, "the allocator is null");
  NetworkCore::of(network).settings_to_change("the allocator").allocator = allocator;
}

void Runtime::share_runtime_memory_with(NetworkPtr network, NetworkPtr source) {
  NetworkCore::of(network).share_working_memory(NetworkCore::of(source));
}

void Runtime::shared_weight_with_network(NetworkPtr network, NetworkPtr source) {
  NetworkCore::of(network).share_weights(NetworkCore::of(source));
}

void Runtime::set_runtime_thread_affinity(NetworkPtr network,
                                          const ThreadAffinityCallback& callback) {
  NetworkCore::of(network).set_affinity(callback);
}

void Runtime::enable_global_layout_transform(NetworkPtr network) {
  NetworkCore::of(network).settings_to_change("the layout transform");
}

void Runtime::use_tensorrt(NetworkPtr network) {
  NetworkCore::of(network);
  wrenlite::fail_unsupported("TensorRT is not supported");
}

void Runtime::dump_layout_transform_model(NetworkPtr network, const std::string& path) {
  wrenlite::formats::wren::save(*NetworkCore::of(network).model().graph(), path);
}

void Runtime::set_network_algo_policy(NetworkPtr network, LiteAlgoSelectStrategy strategy,
                                      uint32_t /*shared_batch_size*/,
                                      bool /*binary_equal_between_batch*/) {
  using Policy = wrenlite::dnn::AlgorithmPolicy;
  const Policy with_cache =
      strategy & LITE_ALGO_HEURISTIC ? Policy::recall_or_estimate : Policy::recall_or_measure;
  NetworkCore::of(network).set_policy(strategy & LITE_ALGO_PROFILE ? with_cache : Policy::estimate);
}

void Runtime::set_network_algo_workspace_limit(NetworkPtr network, size_t /*bytes*/) {
  NetworkCore::of(network);
}

void Runtime::enable_io_txt_dump(NetworkPtr network, const std::string& path) {
  NetworkCore::of(network).diagnostics().dump_text_to(path);
}

void Runtime::enable_io_bin_dump(NetworkPtr network, const std::string& folder) {
  NetworkCore::of(network).diagnostics().dump_values_to(folder);
}

NetworkIO Runtime::get_model_io_info(const std::string& path, const Config& config) {
  return io_info(config, path);
}

NetworkIO Runtime::get_model_io_info(const void* model, size_t size, const Config& config) {
  return io_info(config, model, size);
}

}  // namespace lite
