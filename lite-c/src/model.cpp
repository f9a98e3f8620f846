// Opening and saving a WrenliteModel.

#include "dnn/core/process.h"
#include "dnn/core/selection.h"
#include "formats/description.h"
#include "formats/wren/save.h"
#include "lite-c/src/arguments.h"
#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"
#include "lite-c/src/overrides.h"
#include "lite/src/diagnostics.h"
#include "lite/src/open_model.h"
#include "lite/src/prepack.h"
#include "runtime/stream.h"

using namespace wrenlite;
using namespace wrenlite::c;

namespace {

WrenliteModel open_from(ModelSource source, const WrenliteSettings* wishes) {
  const WrenliteSettings given = wishes != nullptr ? *wishes : WrenliteSettings{};
  require(given.threads >= WRENLITE_ALL_CORES, "a model cannot have {} threads", given.threads);
  Settings settings;
  settings.threads =
      given.threads == WRENLITE_ALL_CORES ? platform::usable_cores() : std::max(given.threads, 1);
  settings.precision = from_c(given.precision);
  if (given.use_gpu != 0) settings.config.device_type = LITE_CUDA;
  settings.config.device_id = given.gpu;
  if (given.skip_optimization != 0) settings.config.options.graph_opt_level = 0;

  const auto budget = std::make_shared<Budget>();
  budget->set_timeout(given.timeout);
  budget->set_memory_limit(std::min<uint64_t>(given.memory_limit, INT64_MAX));
  budget->restart({.poll = {given.interrupt, given.user_data}});
  const Budget::Scope scope(budget.get());
  std::shared_ptr<formats::InputFile> file;
  source.in_place = given.in_place != 0;
  source.opened = &file;
  const auto graph = load_graph([&](Settings& own) { return open_model(source, own); }, settings);
  // A packed model's settings for MegEngine Lite's tensors do not apply to arrays.
  settings.io = {};
  std::shared_ptr<Overrides> overrides;
  if constexpr (is_selected("format", "onnx")) {
    if (!settings.description->optional_inputs.empty())
      overrides = std::make_shared<Overrides>(source, std::move(file), settings);
  }
  WorkingMemory memory(nullptr);
  return add_model(
      std::make_shared<Model>(graph, session_options(*graph, settings, memory, nullptr), budget),
      settings.description, std::move(overrides));
}

}  // namespace

int wrenlite_open(const char* path, const WrenliteSettings* settings, WrenliteModel* model) {
  return guard_result(model, [&] { return open_from({not_null(path, "the path")}, settings); });
}

int wrenlite_open_memory(const void* bytes, size_t size, const WrenliteSettings* settings,
                         WrenliteModel* model) {
  return wrenlite_open_memory_in(bytes, size, nullptr, settings, model);
}

int wrenlite_open_memory_in(const void* bytes, size_t size, const char* folder,
                            const WrenliteSettings* settings, WrenliteModel* model) {
  return guard_result(
      model, [&] { return open_from({.bytes = bytes, .size = size, .folder = folder}, settings); });
}

int wrenlite_clone(WrenliteModel model, WrenliteModel* clone) {
  return guard_result(clone, [&] {
    const ModelEntry entry = model_entry_of(model);
    if constexpr (is_selected("feature", "streams")) {
      if (entry.stream) return add_stream(entry.stream->clone(), entry.description());
    }
    std::shared_ptr<Overrides> overrides;
    if constexpr (is_selected("format", "onnx")) {
      if (entry.overrides) overrides = std::make_shared<Overrides>(*entry.overrides);
    }
    return add_model(entry.model().clone(), entry.description(), std::move(overrides));
  });
}

int wrenlite_close(WrenliteModel model) { return LITE_destroy_network(model); }

int wrenlite_profile_to(WrenliteModel model, const char* path) {
  return guard_writing([&] {
    const ModelEntry entry = model_entry_of(model);
    not_null(path, "the path");
    if (entry.network) return static_cast<void>(entry.network->enable_profile_performance(path));
    auto diagnostics = std::make_shared<Diagnostics>();
    diagnostics->profile_to(path);
    set_diagnostics(model, std::move(diagnostics));
  });
}

int wrenlite_save(WrenliteModel model, const char* path, const char* instruction_sets,
                  const WrenliteArray* inputs, size_t input_count,
                  const WrenliteRunOptions* options) {
  return guard_writing([&] {
    const ModelEntry entry = model_entry_of(model);
    const Model& engine = entry.model();
    not_null(path, "the path");
    if (entry.stream)
      fail_as(ErrorKind::bad_input,
              "a stream cannot be saved: save the model that it was opened on");
    if (instruction_sets == nullptr) return formats::wren::save(*engine.graph(), path);
    entry.wait_for_network();
    if (input_count == 0) {
      return save_prepacked(engine, path, instruction_sets, std::nullopt, limits_of(options));
    }
    const auto views = with_default_kind(
        ErrorKind::bad_input, [&] { return views_of(inputs, input_count, *engine.graph()); });
    save_prepacked(engine, path, instruction_sets, views, limits_of(options));
  });
}

int wrenlite_save_prepacked_for(WrenliteModel model, const char* path, const char* instruction_sets,
                                const WrenliteArray* inputs, size_t input_count) {
  return wrenlite_save(model, path, instruction_sets != nullptr ? instruction_sets : "", inputs,
                       input_count, nullptr);
}
