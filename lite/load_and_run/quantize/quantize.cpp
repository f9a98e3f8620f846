#include "lite/load_and_run/quantize/quantize.h"

#include "dnn/cpu/isa.h"
#include "formats/wren/save.h"
#include "lite/load_and_run/open_network.h"
#include "lite/load_and_run/progress_bar.h"
#include "lite/load_and_run/quantize/print_report.h"
#include "lite/load_and_run/quantize/sample_folder.h"
#include "quantize/quantize.h"

namespace wrenlite::tool {
namespace {

namespace fs = std::filesystem;

/// Before the slow part.
void check_target(const Options& options, const QuantizeRequest& request) {
  const fs::path target = fs::absolute(request.target);
  std::error_code missing;
  require(!fs::equivalent(target, options.model, missing), "--quantize would overwrite the model");
  require(extension_of(target) != ".onnx",
          "--quantize writes a .wren file, which ONNX tools cannot read: name it '{}'",
          fs::path(request.target).replace_extension(".wren").string());
  require(fs::is_directory(target.parent_path()), "--quantize: there is no folder '{}'",
          target.parent_path().string());
}

quantize::Quantized quantize_with_progress(Graph graph, const SampleFolder& folder,
                                           const quantize::QuantizeOptions& options) {
  std::optional<ProgressBar> bar;
  const auto show = [&](std::string_view stage, int64_t done, int64_t total) {
    if (done > 0 && bar) return bar->advance();
    bar.emplace(std::string(stage), total);
  };
  const quantize::Samples samples{
      .count = folder.count(),
      .read = [&](int64_t index) { return folder.read(index); },
      .name = [&](int64_t index) { return fmt::format("'{}'", folder.path(index).string()); },
      .on_progress = show};
  return quantize::quantize_graph(std::move(graph), samples, options);
}

}  // namespace

void quantize_model(const Options& options, const QuantizeRequest& request) {
  check_target(options, request);
  Graph graph = import_graph(options);
  const SampleFolder folder(request.samples, graph.inputs, options.picture);
  const SessionOptions running{.kernels = &dnn::cpu_kernels(),
                               .pool = std::make_shared<dnn::ThreadPool>(options.threads)};
  const quantize::Quantized result = quantize_with_progress(
      std::move(graph), folder, {request.float_layers, request.max_error, running});
  formats::wren::save(result.graph, request.target);
  print_report(result.report, options.model, request.target, folder.count());
}

}  // namespace wrenlite::tool
