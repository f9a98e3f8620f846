#include "lite/network.h"

#include <algorithm>

#include "lite/src/network_core.h"
#include "lite/src/open_model.h"

namespace lite {
namespace {

using wrenlite::NetworkCore;
using wrenlite::require;
using wrenlite::Settings;
using wrenlite::formats::FileAccess;
using Port = wrenlite::Ports::Port;

// The ids that MegEngine reports for the caller's own thread.
constexpr int kInplaceDeviceId = -1024;
constexpr int kInplaceThreadedDeviceId = -1025;

const Port& port_at(const std::vector<Port>& ports, size_t index, const char* kind) {
  require(index < ports.size(), "there is no {} {}: the model has {}", kind, index, ports.size());
  return ports[index];
}

const Port& input_at(const NetworkCore& core, size_t index) {
  return port_at(core.model().ports().inputs(), index, "input");
}

const Port& output_at(const NetworkCore& core, size_t index) {
  return port_at(core.model().ports().outputs(), index, "output");
}

std::shared_ptr<Tensor> whole(const Port& port) {
  require(port.pieces.empty(), "input '{}' is discrete: ask for its pieces", port.io.name);
  return port.tensor;
}

std::vector<std::shared_ptr<Tensor>> pieces(const Port& port) {
  require(!port.pieces.empty(), "'{}' is not the configured discrete input", port.io.name);
  return port.pieces;
}

std::vector<std::string> names(const std::vector<Port>& ports) {
  std::vector<std::string> result;
  result.reserve(ports.size());
  for (const Port& port : ports) result.push_back(port.io.name);
  return result;
}

void load_memory(NetworkCore& core, const void* model, size_t size,
                 const wrenlite::formats::ImportOptions& options) {
  require(model != nullptr || size == 0, "the model's memory is null");
  const wrenlite::Bytes bytes(static_cast<const std::byte*>(model), size);
  core.load([&](Settings& settings) { return open_model(bytes, options, settings); });
}

void load_file(NetworkCore& core, const std::string& path, FileAccess access) {
  core.load([&](Settings& settings) { return open_model(path, access, settings); });
}

}  // namespace

Network::Network(const Config& config, const NetworkIO& io)
    : core_(std::make_shared<NetworkCore>(config, io)) {}

Network::Network(const NetworkIO& io, const Config& config) : Network(config, io) {}

Network::~Network() { core_->settle(); }

void Network::extra_configure(const ExtraConfig& config) {
  core_->settings_to_change("the extra configuration").extra = config;
}

void Network::compute_only_configured_output() {
  core_->settings_to_change("the choice of outputs").only_configured_outputs = true;
}

Network& Network::set_device_id(int device_id) {
  core_->settings_to_change("the device id").config.device_id = device_id;
  return *this;
}

Network& Network::set_stream_id(int stream_id) {
  core_->settings_to_change("the stream id").stream_id = stream_id;
  return *this;
}

void Network::load_model(const void* model, size_t size) { load_memory(*core_, model, size, {}); }

void Network::load_model(const std::string& path) { load_file(*core_, path, FileAccess::read); }

void Network::load_borrowed_model(const void* model, size_t size) {
  // The caller is the owner, so this pointer owns nothing.
  load_memory(*core_, model, size, {.owner = {std::shared_ptr<void>(), model}});
}

void Network::load_mapped_model(const std::string& path) {
  load_file(*core_, path, FileAccess::map);
}

std::shared_ptr<Tensor> Network::get_io_tensor(const std::string& name, LiteTensorPhase phase) {
  return whole(core_->model().ports().find(name, phase));
}

std::shared_ptr<Tensor> Network::get_input_tensor(size_t index) {
  return whole(input_at(*core_, index));
}

std::shared_ptr<Tensor> Network::get_output_tensor(size_t index) {
  return output_at(*core_, index).tensor;
}

std::vector<std::shared_ptr<Tensor>> Network::get_discrete_tensors(const std::string& name,
                                                                   LiteTensorPhase phase) {
  return pieces(core_->model().ports().find(name, phase));
}

std::vector<std::shared_ptr<Tensor>> Network::get_input_tensors(size_t index) {
  return pieces(input_at(*core_, index));
}

std::string Network::get_input_name(size_t index) const { return input_at(*core_, index).io.name; }

std::string Network::get_output_name(size_t index) const {
  return output_at(*core_, index).io.name;
}

std::vector<std::string> Network::get_all_input_name() const {
  return names(core_->model().ports().inputs());
}

std::vector<std::string> Network::get_all_output_name() const {
  std::vector<std::string> result = names(core_->model().ports().outputs());
  auto unlisted = result.begin();
  for (const IO& io : core_->settings().io.outputs) {
    const auto found = std::find(unlisted, result.end(), io.name);
    if (found != result.end()) std::rotate(unlisted++, found, found + 1);
  }
  return result;
}

// The copies keep the core alive if a callback destroys the network.
void Network::forward() { std::shared_ptr(core_)->forward(); }
void Network::wait() { std::shared_ptr(core_)->wait(); }

Network& Network::set_async_callback(const AsyncCallback& callback) {
  core_->change_callbacks([&](NetworkCore::Callbacks& all) { all.async = callback; });
  return *this;
}

Network& Network::set_start_callback(const StartCallback& callback) {
  core_->change_callbacks([&](NetworkCore::Callbacks& all) { all.start = callback; });
  return *this;
}

Network& Network::set_finish_callback(const FinishCallback& callback) {
  core_->change_callbacks([&](NetworkCore::Callbacks& all) { all.finish = callback; });
  return *this;
}

void Network::enable_profile_performance(const std::string& path) {
  core_->diagnostics().profile_to(path);
}

void Network::get_static_memory_alloc_info(const std::string& folder) const {
  const wrenlite::Budget::Scope scope(core_->start_work());
  write_memory_report(core_->model(), folder);
}

void Network::cancel() { core_->budget().cancel(); }

Network& Network::set_timeout(double seconds) {
  core_->budget().set_timeout(seconds);
  return *this;
}

Network& Network::set_memory_limit(size_t bytes) {
  core_->budget().set_memory_limit(std::min<uint64_t>(bytes, INT64_MAX));
  return *this;
}

const std::string& Network::get_model_extra_info() { return core_->settings().extra_info; }

LiteDeviceType Network::get_device_type() const {
  const LiteDeviceType type = core_->settings().config.device_type;
  return type == LITE_DEVICE_DEFAULT ? LITE_CPU : type;
}

int Network::get_device_id() const {
  const Settings& settings = core_->settings();
  if (!settings.inplace) return settings.config.device_id;
  return settings.threads > 1 ? kInplaceThreadedDeviceId : kInplaceDeviceId;
}

int Network::get_stream_id() const { return core_->settings().stream_id; }

}  // namespace lite
