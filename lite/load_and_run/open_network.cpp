#include "lite/load_and_run/open_network.h"

#include "dnn/core/platform.h"
#include "formats/description.h"
#include "formats/mge/test_cases.h"
#include "lite/load_and_run/test_cases.h"
#include "lite/src/log.h"
#include "lite/src/network_core.h"
#include "lite/src/open_model.h"
#include "ops/megengine/assert_within.h"
#include "ops/operator_kit.h"

namespace wrenlite::tool {
namespace {

/// A self-check that logs its failure, and lets the run go on.
struct LenientCheck {
  static constexpr std::string_view name = "LenientCheck";
  ops::AssertWithin check;

  void infer(InferContext& context) const { check.infer(context); }

  dnn::Kernel bind(const BindContext& context) const {
    dnn::Kernel kernel = context.kernels().copy({context.input(0), context.output(0)});
    kernel.run = [copy = kernel.run, strict = check.bind(context).run](const dnn::Frame& frame) {
      try {
        strict(frame);
      } catch (const Error& error) {
        log(ERROR, "{}", error.what());
        copy(frame);
      }
    };
    return kernel;
  }
};

void make_checks_lenient(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (const auto* check = node.op.as<ops::AssertWithin>()) node.op = LenientCheck{*check};
  }
}

/// Makes inputs of those with an initializer that --input names, or that a test folder has files
/// for. False if there are none.
bool list_fed_initializers(const Options& options, const Graph& graph, Settings& settings) {
  if (!settings.description || settings.description->optional_inputs.empty()) return false;
  const size_t listed = settings.io.inputs.size();
  const size_t files = count_input_files(options.expect);
  const std::string entries = ';' + options.inputs;
  size_t position = graph.inputs.size();
  for (const Port& input : settings.description->optional_inputs) {
    if (position++ < files || entries.find(';' + input.name + ':') != std::string::npos)
      settings.io.inputs.push_back({.name = input.name});
  }
  return settings.io.inputs.size() > listed;
}

Graph open_with_cases(const Options& options, Settings& settings,
                      std::vector<NamedTensors>& cases) {
  const auto open = [&](Bytes bytes, const formats::ImportOptions& source) {
    if (!formats::mge::has_test_cases(bytes)) {
      Graph graph = open_model(bytes, source, settings);
      if (!list_fed_initializers(options, graph, settings)) return graph;
      return open_model(bytes, source, settings);
    }
    source.fetch(bytes);
    formats::mge::TestFile parts = formats::mge::split_test_file(
        bytes, {.compressed_weights = settings.config.has_compression});
    cases = std::move(parts.cases);
    return open_model(parts.model, source, settings);
  };
  using formats::FileAccess;
  return formats::import_file(options.model, options.map_model ? FileAccess::map : FileAccess::read,
                              {}, open);
}

}  // namespace

Graph import_graph(const Options& options) {
  Settings settings{.config = options.config};
  std::vector<NamedTensors> cases;
  Graph graph = open_with_cases(options, settings, cases);
  if (!options.failed_checks_stop) make_checks_lenient(graph);
  return graph;
}

OpenNetwork open_network(const Options& options) {
  OpenNetwork result{std::make_shared<lite::Network>(options.config)};
  lite::Runtime::set_cpu_threads_number(result.network, options.threads);
  if (options.inplace) lite::Runtime::set_cpu_inplace_mode(result.network);
  NetworkCore::of(result.network).settings_to_change("the precision").precision = options.precision;
  lite::Runtime::set_network_algo_policy(
      result.network, options.measure_algorithms
                          ? LITE_ALGO_PROFILE
                          : lite::operator|(LITE_ALGO_PROFILE, LITE_ALGO_HEURISTIC));
  NetworkCore::of(result.network).load([&](Settings& settings) {
    Graph graph = open_with_cases(options, settings, result.cases);
    if (!options.failed_checks_stop) make_checks_lenient(graph);
    result.info = describe_model(graph);
    if (options.verify || options.needs_plan()) result.nodes = std::make_unique<ModelNodes>(graph);
    return graph;
  });
  if (!options.cores.empty()) {
    // A packed model may have asked for more threads than there are cores in the list.
    lite::Runtime::set_runtime_thread_affinity(result.network, [&](int thread) {
      const int core = options.cores[thread % options.cores.size()];
      require(platform::pin_to_core(core), "this process cannot run on core {}", core);
    });
  }
  return result;
}

}  // namespace wrenlite::tool
