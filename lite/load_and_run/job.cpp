#include "lite/load_and_run/job.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lite/load_and_run/classes.h"
#include "lite/load_and_run/model_info.h"
#include "lite/load_and_run/open_network.h"
#include "lite/load_and_run/stopwatch.h"
#include "lite/pack_model.h"
#include "lite/src/files.h"
#include "lite/src/layout.h"
#include "lite/src/log.h"
#include "lite/src/network_core.h"
#include "lite/src/prepack.h"
#include "lite/src/value_dump.h"

namespace wrenlite::tool {
namespace {

constexpr int kClassesShown = 5;

TensorView view_of(const lite::Tensor& tensor) {
  return {from_lite(tensor.get_layout()), tensor.get_memory_ptr()};
}

/// Runs a network, and logs the times in the words of MegEngine 1.13, which scripts look for.
class Timer {
 public:
  Timer(lite::Network& network, std::string outputs_folder)
      : network_(network), outputs_folder_(std::move(outputs_folder)) {}

  void warm_up(int count) {
    for (int i = 0; i < count; ++i) log(INFO, "warm up {}  {:.3f}ms", i, run().total);
  }

  /// Returns the sum of the times.
  double measure(size_t test, int count) {
    if (count == 0) return 0;
    std::vector<double> times;
    for (int i = 0; i < count; ++i) {
      const Times time = run();
      log(INFO, "iter {}/{}: e2e={:.3f} ms (host={:.3f} ms)", i, count, time.total, time.forward);
      times.push_back(time.total);
    }
    const double sum = std::accumulate(times.begin(), times.end(), 0.0);
    const double mean = sum / count;
    double squares = 0;
    for (double time : times) squares += (time - mean) * (time - mean);
    const auto [fastest, slowest] = std::minmax_element(times.begin(), times.end());
    log(INFO,
        "=== finished test #{}: time={:.3f} ms avg_time={:.3f} ms standard_deviation={:.3f} ms "
        "min={:.3f} ms max={:.3f} ms",
        test, sum, mean, std::sqrt(squares / std::max(count - 1, 1)), *fastest, *slowest);
    return sum;
  }

  int runs() const { return runs_; }

 private:
  struct Times {
    double forward;
    double total;
  };

  Times run() {
    const Stopwatch watch;
    network_.forward();
    const double forward = watch.milliseconds();
    network_.wait();
    const Times times{forward, watch.milliseconds()};
    if (!outputs_folder_.empty()) dump_outputs();
    ++runs_;
    return times;
  }

  void dump_outputs() const {
    make_folder(outputs_folder_);
    const size_t count = network_.get_all_output_name().size();
    for (size_t i = 0; i < count; ++i) {
      write_binary_dump(fmt::format("{}/run{}-var{}", outputs_folder_, runs_, i),
                        network_.get_output_name(i), view_of(*network_.get_output_tensor(i)));
    }
  }

  lite::Network& network_;
  std::string outputs_folder_;
  int runs_ = 0;
};

void enable_diagnostics(const Options& options, Diagnostics& diagnostics) {
  if (!options.profile.empty()) diagnostics.profile_to(options.profile);
  if (!options.text_dump.empty()) diagnostics.dump_text_to(options.text_dump);
  if (options.text_dump_stream != nullptr) {
    diagnostics.dump_text_to(std::shared_ptr<FILE>(options.text_dump_stream, [](FILE*) {}));
  }
  if (!options.values_folder.empty()) diagnostics.dump_values_to(options.values_folder);
}

/// Classes are printed if asked for, or if a picture went into what looks like a classifier.
void print_result(const Options& options, const std::vector<std::string>& labels, bool has_picture,
                  lite::Network& network) {
  const bool is_asked_for = options.top || !labels.empty();
  if (!is_asked_for && !has_picture) return;
  const TensorView scores = view_of(*network.get_output_tensor(0));
  if (is_asked_for || holds_classes(scores.type.shape)) {
    print_top_classes(Tensor::copy_of(scores), labels, options.top.value_or(kClassesShown));
  }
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

}  // namespace

void run_job(const Options& options, bool is_first_copy) {
  const std::vector<std::string> labels =
      options.labels.empty() ? std::vector<std::string>() : read_labels(options.labels);
  const Stopwatch loading;
  OpenNetwork opened = open_network(options);
  log(INFO, "load model: {:.3f}ms", loading.milliseconds());

  const Stopwatch preparing;
  lite::Network& network = *opened.network;
  NetworkCore& core = NetworkCore::of(opened.network);
  if (is_first_copy && options.model_info) print_model_info(core.model());
  if (is_first_copy) enable_diagnostics(options, core.diagnostics());
  const GivenInputs given = read_inputs(options, *core.model().graph());
  if (opened.cases.empty()) opened.cases.emplace_back();

  Timer timer(network, is_first_copy ? options.outputs_folder : "");
  double total = 0;
  for (size_t test = 0; test < opened.cases.size(); ++test) {
    NamedTensors inputs = given.tensors;
    inputs.merge(opened.cases[test]);
    set_inputs(network, inputs, options.batch_size);
    if (test == 0 && options.warmups > 0) {
      log(INFO, "=== prepare: {:.3f}ms; going to warmup", preparing.milliseconds());
      timer.warm_up(options.warmups);
    }
    total += timer.measure(test, options.iterations);
  }
  log(INFO, "=== total time: {:.3f}ms", total);

  if (!is_first_copy) return;
  if (timer.runs() > 0) print_result(options, labels, given.has_picture, network);
  write_files(options, opened.network);
}

}  // namespace wrenlite::tool
