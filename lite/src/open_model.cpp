#include "lite/src/open_model.h"

#include "dnn/core/platform.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/isa.h"
#include "dnn/cpu/prepacking.h"
#include "formats/description.h"
#include "graph/seal_constants.h"
#include "lite/src/hooks.h"
#include "lite/src/layout.h"
#include "lite/src/network_memory.h"
#include "lite/src/packed_model.h"
#include "lite/src/persistent_cache.h"
#include "passes/passes.h"

namespace wrenlite {
namespace {

using MoreSettings = std::unordered_map<std::string, lite::LiteAny>;

/// Parsers store numbers under whichever integer type they had at hand.
template <class... Types>
std::optional<int64_t> integer_as(const MoreSettings& more, const char* key) {
  const auto found = more.find(key);
  if (found == more.end()) return std::nullopt;
  std::optional<int64_t> value;
  ((value = found->second.try_cast<Types>() ? found->second.safe_cast<Types>() : value), ...);
  require(value.has_value(), "the parser gave '{}' a value that is no integer or bool", key);
  return value;
}

void apply_more(const MoreSettings& more, Settings& settings) {
  constexpr auto integer = integer_as<bool, int32_t, uint32_t, int64_t, uint64_t>;
  settings.config.device_id = integer(more, "device_id").value_or(settings.config.device_id);
  if (const int64_t threads = integer(more, "number_threads").value_or(0); threads > 1) {
    settings.threads = threads;
  }
  if (integer(more, "enable_inplace_model").value_or(0) != 0) settings.inplace = true;
  require_supported(integer(more, "use_tensorrt").value_or(0) == 0, "TensorRT is not supported");
}

void apply_info(const PackedModel& packed, Settings& settings) {
  const lite::Header& header = packed.header;
  const Plaintext info(packed.info, header.info_decryption_method);
  Settings parsed = settings;
  MoreSettings more;
  require(
      info_parser(header.info_parse_method)(info.bytes().data(), info.bytes().size(), header.name,
                                            parsed.config, parsed.io, more, parsed.extra_info),
      "the parser '{}' refused it", header.info_parse_method);
  if (settings.extra.disable_configure_by_model_info) {
    // These two describe the file, and are no settings.
    settings.extra_info = parsed.extra_info;
    settings.config.has_compression |= parsed.config.has_compression;
  } else {
    apply_more(more, parsed);
    settings = parsed;
  }
}

bool suits_this_processor(std::string_view key) {
  return dnn::cpu::is_packed_for(key, dnn::cpu_kernels().name());
}

}  // namespace

std::optional<std::filesystem::path> ModelSource::location() const {
  if (path != nullptr) return platform::to_path(path);
  if (folder != nullptr) return platform::to_path(folder) / "model in memory";
  return std::nullopt;
}

Graph open_model(Bytes bytes, formats::ImportOptions options, Settings& settings) {
  require(!bytes.empty(), "the model is empty");
  if constexpr (is_selected("format", "onnx")) {
    for (const lite::IO& io : settings.io.inputs) options.fed_inputs.push_back(io.name);
    const auto description = std::make_shared<formats::Description>();
    options.description = description.get();
    settings.description = description;
  }
  std::string cipher = settings.config.bare_model_cryption_name;
  if (is_packed(bytes)) {
    require_selected<"feature", "packed_models">();
    if (options.file != nullptr) fetch_all_but_the_model(*options.file, bytes);
    const PackedModel packed = read_packed(bytes);
    if (!packed.info.empty()) {
      with_context([] { return "the packed model's info"; }, [&] { apply_info(packed, settings); });
    }
    if (!packed.algo_policy.empty() && !settings.extra.disable_configure_by_model_info) {
      recall_choices(packed.algo_policy);
    }
    bytes = packed.model;
    cipher = packed.header.model_decryption_method;
  }
  if (!means_plain(cipher)) options.fetch(bytes);
  const Plaintext model(bytes, cipher);
  options.compressed_weights = settings.config.has_compression;
  if (!settings.on_gpu()) options.wants_packed = suits_this_processor;
  const auto import = [&] { return formats::import_model(model.bytes(), options); };
  if (!model.was_encrypted()) return import();
  options.owner = nullptr;
  return with_context(
      [&] { return fmt::format("after decrypting with {} (is the key right?)", cipher); }, import);
}

Graph open_model(const ModelSource& source, Settings& settings) {
  const auto open = [&](Bytes bytes, const formats::ImportOptions& options) {
    if (source.opened != nullptr && options.file != nullptr) *source.opened = options.file->input();
    return open_model(bytes, options, settings);
  };
  if (source.path != nullptr) {
    using formats::FileAccess;
    return formats::import_file(source.path, source.in_place ? FileAccess::map : FileAccess::read,
                                {}, open);
  }
  if (source.bytes == nullptr && source.size > 0) {
    fail_as(ErrorKind::bad_input, "the model's memory is null");
  }
  formats::ImportOptions options;
  if constexpr (is_selected("format", "onnx")) options.path = source.location();
  // The caller owns borrowed bytes, so this pointer owns nothing.
  if (source.in_place) options.owner = {std::shared_ptr<void>(), source.bytes};
  return open({static_cast<const std::byte*>(source.bytes), source.size}, options);
}

void check_settings(const Settings& settings) {
  require_available(settings.config.device_type);
  if (settings.on_gpu()) gpu_for_runs(settings);
  require(settings.config.backend == LITE_DEFAULT, "{} is not a LiteBackend",
          static_cast<int>(settings.config.backend));
  require_supported(!settings.config.options.enable_f16_io_comp,
                    "enable_f16_io_comp is not supported: float32 models compute in float32");
  require(settings.threads <= dnn::ThreadPool::kMaxThreads,
          "a network has at most {} threads, not {}", dnn::ThreadPool::kMaxThreads,
          settings.threads);
}

std::shared_ptr<const Graph> load_graph(FunctionRef<Graph(Settings&)> open, Settings& settings) {
  dnn::cpu_kernels();  // Refuses a wrong WRENLITE_ISA before the slow part.
  const platform::FloatMode float_mode;
  return with_default_kind(ErrorKind::bad_model, [&] {
    auto graph = std::make_shared<Graph>(open(settings));
    with_default_kind(ErrorKind::bad_input, [&] { check_settings(settings); });
    if (settings.optimize()) passes::optimize_model(*graph);
    seal_constants(*graph);
    return graph;
  });
}

}  // namespace wrenlite
