#include "lite/load_and_run/benchmark.h"

#include <barrier>
#include <future>

#include "dnn/core/platform/host.h"
#include "lite/load_and_run/progress_bar.h"
#include "lite/load_and_run/seeded_inputs.h"
#include "lite/load_and_run/text.h"
#include "lite/src/layout.h"
#include "lite/src/log.h"
#include "lite/src/network_core.h"

namespace wrenlite::tool {
namespace {

void enable_dumps(const Options& options, Diagnostics& diagnostics) {
  if (!options.text_dump.empty()) diagnostics.dump_text_to(options.text_dump);
  if (options.text_dump_stream != nullptr) {
    diagnostics.dump_text_to(std::shared_ptr<FILE>(options.text_dump_stream, [](FILE*) {}));
  }
  if (!options.values_folder.empty()) diagnostics.dump_values_to(options.values_folder);
}

/// A packed model's settings can give an input another shape than the graph declares.
std::vector<Port> configured_inputs(LoadedModel& model) {
  std::vector<Port> inputs = model.graph()->inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const lite::Layout& layout = model.tensors().inputs()[i].io.config_layout;
    if (layout.ndim > 0) inputs[i].declared = {from_lite(layout).dtype, from_lite(layout).shape};
  }
  return inputs;
}

NamedTensors complete_inputs(const NamedTensors& given, LoadedModel& model,
                             const Options& options) {
  SeededInputs inputs = seed_missing_inputs(
      configured_inputs(model), given, options.seeding,
      [&](const NamedTensors& tensors) { return accepts_inputs(model.graph(), tensors); });
  for (const Port& input : model.graph()->inputs) {
    Tensor& tensor = inputs.tensors.at(input.name);
    if (options.batch_size) tensor = with_batch_size(tensor, *options.batch_size);
    if (given.contains(input.name)) continue;
    log(INFO, "input '{}' is not given: using seeded {}", printable(input.name), tensor.type());
  }
  if (!inputs.guesses.empty()) {
    log(INFO, "open extents are taken as {}: change them with --dim or --shape",
        joined(inputs.guesses));
  }
  return inputs.tensors;
}

/// The copies of the network, each on a thread of its own. They start each test together.
class Team {
 public:
  Team(const Options& options, Findings& findings)
      : options_(options), findings_(findings), meeting_(options.copies), times_(options.copies) {}

  Benchmark run() && {
    std::vector<std::future<void>> others;
    others.reserve(options_.copies);
    try {
      for (int copy = 1; copy < options_.copies; ++copy) {
        others.push_back(std::async(std::launch::async, [this, copy] { run_or_leave(copy); }));
      }
    } catch (const std::system_error& error) {
      for (size_t absent = others.size(); absent < options_.copies; ++absent) leave();
      fail("cannot start {} threads: {}", options_.copies, error.what());
    }
    run_or_leave(0);
    for (std::future<void>& other : others) other.get();
    return std::move(result_);
  }

 private:
  void run_or_leave(int copy) {
    try {
      run_copy(copy);
    } catch (...) {
      leave();
      throw;
    }
  }

  /// Gives up, so that the other copies neither wait nor go on.
  void leave() {
    has_failed_ = true;
    meeting_.arrive_and_drop();
  }

  /// Waits for the other copies. False if one of them has given up.
  bool meet() {
    meeting_.arrive_and_wait();
    if (!has_failed_) return true;
    leave();
    return false;
  }

  void run_copy(int copy) {
    const bool is_first = copy == 0;
    const Stopwatch loading;
    OpenNetwork own;
    OpenNetwork& opened = is_first ? result_.opened : own;
    opened = open_network(options_);
    const double load_seconds = loading.seconds();
    log(INFO, "load model: {:.3f}ms", 1000 * load_seconds);

    const Stopwatch preparing;
    if (is_first) prepare(NetworkCore::of(opened.network));
    if (!meet()) return;
    Timer timer(*opened.network, is_first ? options_.outputs_folder : "");
    for (size_t test = 0; test < result_.cases.size(); ++test) {
      set_inputs(*opened.network, result_.cases[test].inputs);
      if (test == 0 && options_.warmups > 0) {
        log(INFO, "=== prepare: {:.3f}ms; going to warmup", preparing.milliseconds());
        timer.warm_up(options_.warmups);
      }
      if (is_first) progress_.emplace("timing", int64_t{options_.iterations} * options_.copies);
      if (!meet()) return;
      const Stopwatch watch;
      times_[copy] = timer.measure(test, options_.iterations, progress_.value());
      if (!meet()) return;
      if (is_first) finish_test(test, watch.seconds());
    }
    if (!meet()) return;
    timer.log_total();
    if (!is_first) return;
    NetworkCore::of(opened.network).diagnostics() = {};
    findings_.load_seconds = load_seconds;
    findings_.first_run_seconds = timer.first_run_seconds();
    findings_.peak_memory = platform::peak_memory_bytes();
  }

  void prepare(NetworkCore& core) {
    enable_dumps(options_, core.diagnostics());
    const Graph& graph = *core.model().graph();
    const GivenInputs given = read_inputs(options_, graph);
    result_.has_picture = given.has_picture;
    result_.cases = find_test_cases(result_.opened.cases, options_.expect, graph);
    for (TestCase& test : result_.cases) {
      for (const auto& [name, tensor] : given.tensors) test.inputs[name] = tensor;
      test.inputs = complete_inputs(test.inputs, core.model(), options_);
      TestResult& result = findings_.tests.emplace_back(TestResult{test.name});
      for (const Port& port : graph.inputs)
        result.inputs.push_back(test.inputs.at(port.name).type());
    }
  }

  void finish_test(size_t test, double seconds) {
    progress_.reset();
    lite::Network& network = *result_.opened.network;
    if (options_.iterations > 0) {
      Latency& latency = findings_.tests[test].latency.emplace();
      for (const std::vector<double>& times : times_) {
        latency.seconds.insert(latency.seconds.end(), times.begin(), times.end());
      }
      latency.runs_per_second = static_cast<double>(latency.seconds.size()) / seconds;
    } else if (test > 0 || options_.warmups == 0) {
      if (!options_.needs_a_run()) return result_.outputs.push_back({});
      network.forward();
      network.wait();
    }
    result_.outputs.push_back(outputs_of(network));
  }

  const Options& options_;
  Findings& findings_;
  std::barrier<> meeting_;
  std::atomic<bool> has_failed_ = false;
  // The first copy changes these between meetings, and each copy its own times.
  Benchmark result_;
  std::optional<ProgressBar> progress_;
  std::vector<std::vector<double>> times_;
};

}  // namespace

Benchmark run_benchmark(const Options& options, Findings& findings) {
  return Team(options, findings).run();
}

}  // namespace wrenlite::tool
