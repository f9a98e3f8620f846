#include "lite/network.h"

#include <algorithm>

#include "lite/src/network_core.h"
#include "lite/src/open_model.h"

namespace lite {
namespace {

using wrenlite::IoTensor;
using wrenlite::NetworkCore;
using wrenlite::require;
using wrenlite::Settings;

// The ids that MegEngine reports for the caller's own thread.
constexpr int kInplaceDeviceId = -1024;
constexpr int kInplaceThreadedDeviceId = -1025;

const IoTensor& entry_at(const std::vector<IoTensor>& entries, size_t index, const char* kind) {
  require(index < entries.size(), "there is no {} {}: the model has {}", kind, index,
          entries.size());
  return entries[index];
}

const IoTensor& input_at(const NetworkCore& core, size_t index) {
  return entry_at(core.model().tensors().inputs(), index, "input");
}

const IoTensor& output_at(const NetworkCore& core, size_t index) {
  return entry_at(core.model().tensors().outputs(), index, "output");
}

std::shared_ptr<Tensor> whole(const IoTensor& entry) {
  require(entry.pieces.empty(), "input '{}' is discrete: ask for its pieces", entry.io.name);
  return entry.tensor;
}

std::vector<std::shared_ptr<Tensor>> pieces(const IoTensor& entry) {
  require(!entry.pieces.empty(), "'{}' is not the configured discrete input", entry.io.name);
  return entry.pieces;
}

std::vector<std::string> names(const std::vector<IoTensor>& entries) {
  std::vector<std::string> result;
  result.reserve(entries.size());
  for (const IoTensor& entry : entries) result.push_back(entry.io.name);
  return result;
}

void load(NetworkCore& core, const wrenlite::ModelSource& source) {
  core.load([&](Settings& settings) { return open_model(source, settings); });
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

void Network::load_model(const void* model, size_t size) { load(*core_, {nullptr, model, size}); }

void Network::load_model(const std::string& path) { load(*core_, {path.c_str()}); }

void Network::load_borrowed_model(const void* model, size_t size) {
  load(*core_, {.bytes = model, .size = size, .in_place = true});
}

void Network::load_mapped_model(const std::string& path) {
  load(*core_, {.path = path.c_str(), .in_place = true});
}

std::shared_ptr<Tensor> Network::get_io_tensor(const std::string& name, LiteTensorPhase phase) {
  return whole(core_->model().tensors().find(name, phase));
}

std::shared_ptr<Tensor> Network::get_input_tensor(size_t index) {
  return whole(input_at(*core_, index));
}

std::shared_ptr<Tensor> Network::get_output_tensor(size_t index) {
  return output_at(*core_, index).tensor;
}

std::vector<std::shared_ptr<Tensor>> Network::get_discrete_tensors(const std::string& name,
                                                                   LiteTensorPhase phase) {
  return pieces(core_->model().tensors().find(name, phase));
}

std::vector<std::shared_ptr<Tensor>> Network::get_input_tensors(size_t index) {
  return pieces(input_at(*core_, index));
}

std::string Network::get_input_name(size_t index) const { return input_at(*core_, index).io.name; }

std::string Network::get_output_name(size_t index) const {
  return output_at(*core_, index).io.name;
}

std::vector<std::string> Network::get_all_input_name() const {
  return names(core_->model().tensors().inputs());
}

std::vector<std::string> Network::get_all_output_name() const {
  std::vector<std::string> result = names(core_->model().tensors().outputs());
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
