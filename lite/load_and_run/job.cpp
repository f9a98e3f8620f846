#include "lite/load_and_run/job.h"

#include <algorithm>
#include <filesystem>

#include "dnn/core/platform/host.h"
#include "dnn/cpu/isa.h"
#include "lite/global.h"
#include "lite/load_and_run/benchmark.h"
#include "lite/load_and_run/profile/layer_table.h"
#include "lite/load_and_run/profile/profiler.h"
#include "lite/load_and_run/progress_bar.h"
#include "lite/load_and_run/report/json.h"
#include "lite/load_and_run/report/page.h"
#include "lite/pack_model.h"
#include "lite/src/files.h"
#include "lite/src/network_core.h"
#include "lite/src/prepack.h"

namespace wrenlite::tool {
namespace {

constexpr int kClassesShown = 5;
constexpr int kStatusOfFailedCheck = 2;
constexpr int kJsonIndent = 2;
// Enough for a steady median.
constexpr int kMostProfiledRuns = 200;

/// So that a long benchmark is not wasted on a mistyped folder.
void require_writable(const std::string& path, const std::string& model) {
  if (path.empty()) return;
  std::error_code missing;
  require(!std::filesystem::equivalent(path, model, missing), "'{}' is the model itself", path);
  const std::error_code error =
      platform::check_writable(std::filesystem::absolute(path).parent_path().string());
  require(!error, "cannot write '{}': {}", path, error.message());
}

void compare_outputs(const Options& options, const Benchmark& benchmark, Findings& findings) {
  for (size_t test = 0; test < benchmark.cases.size(); ++test) {
    const std::map<size_t, Tensor>& expected = benchmark.cases[test].expected;
    for (size_t i = 0; const Tensor& output : benchmark.outputs[test]) {
      OutputResult& result =
          findings.tests[test].outputs.emplace_back(OutputResult{output.type(), range_of(output)});
      if (expected.contains(i))
        result.difference = compare(output, expected.at(i), options.tolerance);
      ++i;
    }
  }
}

void verify_cases(const Options& options, const Benchmark& benchmark, Findings& findings) {
  // Imported again, since the network holds only the optimised graph.
  const auto plain = std::make_shared<Graph>(import_graph(options));
  const ModelNodes nodes(*plain);
  for (size_t test = 0; test < benchmark.cases.size(); ++test) {
    set_inputs(*benchmark.opened.network, benchmark.cases[test].inputs);
    findings.tests[test].verification =
        verify(NetworkCore::of(benchmark.opened.network).model(), plain, nodes, options.tolerance);
  }
}

Machine measure_machine(const Options& options, NetworkCore& core) {
  if (core.settings().config.device_type == LITE_CUDA) return {"GPU", "cuda"};
  dnn::ThreadPool& pool = core.model().pool();
  const std::string processor = platform::processor_name();
  Machine machine{processor.empty() ? "CPU" : processor, std::string(dnn::cpu_kernels().name()),
                  pool.threads(), measure_peak_rate(pool)};
  if (!options.report.empty()) machine.bandwidth = measure_bandwidth(pool);
  return machine;
}

/// In runs of its own, because watching the steps would add to the latency of a small model.
void profile(const Options& options, const OpenNetwork& opened, Findings& findings) {
  NetworkCore& core = NetworkCore::of(opened.network);
  const int runs = options.profiles() ? std::clamp(options.iterations, 1, kMostProfiledRuns) : 1;
  Profiler profiler;
  core.diagnostics().observe_with(&profiler);
  ProgressBar progress("profiling", runs);
  for (int run = 0; run < runs; ++run) {
    opened.network->forward();
    opened.network->wait();
    progress.advance();
  }
  core.diagnostics().observe_with(nullptr);
  findings.profile = profiler.profile(*opened.nodes);
  if (options.profiles()) findings.machine = measure_machine(options, core);
  if (!options.profile.empty()) write_file(options.profile, as_bytes(profiler.megengine_json()));
}

/// Classes are listed if asked for, or if a picture went into what looks like a classifier.
std::vector<TopClasses> find_classes(const Options& options, const std::vector<std::string>& labels,
                                     const Benchmark& benchmark) {
  const std::vector<Tensor>& outputs = benchmark.outputs.back();
  const bool is_asked_for = options.top || !labels.empty();
  if (outputs.empty() ||
      !(is_asked_for || (benchmark.has_picture && holds_classes(outputs[0].shape())))) {
    return {};
  }
  return top_classes(outputs[0], labels, options.top.value_or(kClassesShown));
}

void write_results(const Options& options, const Benchmark& benchmark, const Findings& findings) {
  for (size_t test = 0; !options.saved_outputs.empty() && test < benchmark.outputs.size(); ++test) {
    save_outputs(benchmark.outputs[test],
                 benchmark.outputs.size() == 1
                     ? options.saved_outputs
                     : fmt::format("{}/test_data_set_{}", options.saved_outputs, test));
  }
  if (!options.trace.empty()) {
    write_file(options.trace, as_bytes(trace_json(findings.profile.value(), options.model)));
  }
  if (!options.report.empty()) write_file(options.report, as_bytes(report_page(findings)));
}

void write_files(const Options& options, const std::shared_ptr<lite::Network>& network) {
  if (!options.memory_folder.empty()) network->get_static_memory_alloc_info(options.memory_folder);
  if (!options.prepack_for.empty()) {
    save_prepacked(NetworkCore::of(network), options.saved_model, options.prepack_for);
  } else if (!options.saved_model.empty()) {
    lite::Runtime::dump_layout_transform_model(network, options.saved_model);
  }
  if (!options.packed_model.empty()) {
    lite::ModelPacker packer(options.model, options.packed_model, options.pack_info,
                             options.pack_cache);
    packer.set_header(options.pack_model_cipher, options.pack_info_cipher);
    packer.pack_model();
  }
}

Findings investigate(const Options& options) {
  for (const std::string& path : {options.profile, options.trace, options.report}) {
    require_writable(path, options.model);
  }
  const std::vector<std::string> labels =
      options.labels.empty() ? std::vector<std::string>() : read_labels(options.labels);
  const std::string& cache = options.algorithm_cache;
  if (!cache.empty()) lite::set_persistent_cache(cache, options.measure_algorithms);

  Findings findings{.model_path = options.model, .networks = options.copies};
  const Benchmark benchmark = run_benchmark(options, findings);
  findings.model = benchmark.opened.info;
  findings.classes = find_classes(options, labels, benchmark);
  compare_outputs(options, benchmark, findings);
  if (options.verify) verify_cases(options, benchmark, findings);
  if (options.needs_plan()) profile(options, benchmark.opened, findings);
  write_results(options, benchmark, findings);
  if (findings.passed()) write_files(options, benchmark.opened.network);
  return findings;
}

void print(const Options& options, const Findings& findings) {
  if (options.json) return fmt::print("{}", findings_json(findings, kJsonIndent));
  if (options.model_info) print_model_info(findings);
  if (options.layers && findings.machine) {
    print_layers(findings.profile.value(), *findings.machine, options.max_layers);
  }
  print_top_classes(findings.classes);
  if (options.verify || !options.expect.empty()) print_checks(findings);
}

}  // namespace

int run_job(const Options& options) {
  Findings findings;
  try {
    findings = investigate(options);
  } catch (const std::exception& error) {
    findings = {.model_path = options.model, .error = error.what()};
    if (options.model_info) {
      Diagnosis diagnosis = diagnose(options);
      findings.model = std::move(diagnosis.info);
      findings.obstacles = std::move(diagnosis.obstacles);
    }
    print(options, findings);
    std::fflush(stdout);
    throw;
  }
  log_summary(findings);
  print(options, findings);
  return findings.passed() ? EXIT_SUCCESS : kStatusOfFailedCheck;
}

}  // namespace wrenlite::tool
