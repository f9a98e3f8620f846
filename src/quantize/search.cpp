// Mixed precision by sensitivity analysis. Each source of rounding is tried alone in the float
// graph, on a few samples, which gives the noise that it adds to the outputs. Sources are then
// removed greedily, by noise over cost. Noise adds up only roughly, so the whole is measured
// between rounds.

#include "quantize/search.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "quantize/judge.h"
#include "quantize/judged_values.h"

namespace wrenlite::quantize {
namespace {

// The trials get about this much work in all, which takes one core some 20 seconds.
constexpr double kTrialWork = 1e12;
constexpr int64_t kMinTrialSamples = 3;
constexpr int64_t kMaxTrialSamples = 12;
// The share of the limit that a round aims for, so that it seldom ends just above it.
constexpr double kMargin = 0.95;
// Below this share of the limit, no more time or size is spent on accuracy.
constexpr double kAmple = 0.5;
// Above it, a source goes if its share of the noise is this many times its cost.
constexpr double kBargain = 25;
// A round trusts its estimate down to this share of the noise that was last measured.
constexpr double kTrustedShare = 0.25;
// What a share of the weights costs in float32, where the same share of the work costs 1.
constexpr double kCostOfSize = 1.5;
// With more of the weights in float32, the result would not be worth having.
constexpr double kMaxFloatWeights = 0.75;
// The share of a layer's own noise that is assumed to reach the outputs, whatever the trial showed.
constexpr double kLeastGain = 1e-4;

/// An activation together with the weights of the layers that read it, or one layer's weights.
struct NoiseSource {
  ValueId activation = kNoValue;
  std::vector<size_t> layers;
  /// Of removing it, as a share of the model's work.
  double cost = 0;
  Noise noise;
};

size_t worst_part(const Noise& noise) {
  return std::max_element(noise.begin(), noise.end()) - noise.begin();
}

class Search {
 public:
  Search(const Graph& graph, const Exemptions& fixed, Calibration& calibration,
         const Samples& samples, const QuantizeOptions& options)
      : graph_(with_judged_outputs(graph)),
        calibration_(calibration),
        samples_(samples),
        options_(options),
        judge_(graph_, samples, options.running),
        exemptions_(fixed),
        layers_(find_layers(graph_)),
        placement_(place_quantization(graph_, layers_, fixed)) {
    for (const auto& [index, layer] : placement_.layers) {
      total_work_ += calibration.in_int8.at(index).work;
      total_weights_ += weights_of(index);
    }
  }

  Choice run() {
    Verdict verdict = judge_.on_all_samples(write_quantized(graph_, placement_, calibration_));
    if (!is_within(verdict.noise, kAmple)) {
      find_sources(verdict);
      while (remove_sources(verdict.noise))
        verdict = judge_.on_all_samples(write_quantized(graph_, placement_, calibration_));
    }
    if (!is_within(verdict.noise, 1)) refuse(verdict);
    return {placement_, verdict.outputs};
  }

 private:
  static Graph with_judged_outputs(Graph graph) {
    graph.outputs = judged_values(graph);
    return graph;
  }

  bool is_within(const Noise& noise, double share_of_limit) const {
    return std::sqrt(noise[worst_part(noise)]) <= share_of_limit * options_.max_error;
  }

  double weights_of(size_t index) const {
    const ValueId weights = graph_.nodes[index].inputs[placement_.layers.at(index).weights];
    return static_cast<double>(graph_.constant(weights).size());
  }

  /// The samples that suffer most are chosen more densely, since they make most of the noise.
  void choose_trial_samples(const std::vector<double>& noise, size_t trials) {
    std::vector<int64_t> order(noise.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int64_t a, int64_t b) { return noise[a] > noise[b]; });
    const double affordable = kTrialWork / (total_work_ * static_cast<double>(trials) + 1);
    const int64_t count = std::min(samples_.count, std::clamp(static_cast<int64_t>(affordable),
                                                              kMinTrialSamples, kMaxTrialSamples));
    for (int64_t i = 0; i < count; ++i)
      trial_samples_.push_back(order[std::max(i, samples_.count * i * i / (count * count))]);
  }

  /// Runs the float graph with only this source in it.
  Noise measure(const NoiseSource& source) {
    Placement alone;
    double least = 1e-12;
    for (const size_t index : source.layers) {
      const Layer& layer = alone.layers[index] = placement_.layers.at(index);
      least += kLeastGain * std::pow(calibration_.error_of(index, layer).relative, 2);
    }
    for (const auto& read : placement_.byte_reads) {
      if (read.second == source.activation) alone.byte_reads.insert(read);
    }
    Noise noise =
        judge_.on_samples(write_quantized(graph_, alone, calibration_), trial_samples_).noise;
    for (double& part : noise) part += least;
    return noise;
  }

  NoiseSource weights_source(size_t index) const {
    return {.layers = {index}, .cost = kCostOfSize * weights_of(index) / total_weights_};
  }

  void find_sources(const Verdict& verdict) {
    calibration_.with_int8_weights = measure_layers(
        graph_, with_float_arithmetic(placement_), calibration_.scales, samples_, options_.running);
    std::map<ValueId, NoiseSource> by_activation;
    for (const ValueId id : placement_.activations) {
      if (const auto found = calibration_.scales.find(id); found != calibration_.scales.end())
        by_activation[id] = {id, {}, kWorkPerElement * found->second.elements / total_work_};
    }
    for (const auto& [index, layer] : placement_.layers) {
      if (layer.is_embedding()) {
        sources_.push_back(weights_source(index));
        continue;
      }
      NoiseSource& source = by_activation.at(graph_.nodes[index].inputs[0]);
      source.layers.push_back(index);
      source.cost += calibration_.in_int8.at(index).work / total_work_;
    }
    for (const auto& [id, source] : by_activation) sources_.push_back(source);

    choose_trial_samples(verdict.noise_of_samples, sources_.size());
    for (int64_t done = 0; NoiseSource & source : sources_) {
      samples_.on_progress("finding sensitive layers", done++, std::ssize(sources_));
      source.noise = measure(source);
    }
  }

  static Placement with_float_arithmetic(Placement placement) {
    for (auto& [index, layer] : placement.layers) layer.computes_in_float = true;
    return placement;
  }

  Noise sum_of_sources(size_t parts) const {
    Noise sum(parts);
    for (const NoiseSource& source : sources_) {
      for (size_t part = 0; part < parts; ++part) sum[part] += source.noise[part];
    }
    return sum;
  }

  /// Null if none may be removed.
  const NoiseSource* best_source(size_t part) const {
    const NoiseSource* best = nullptr;
    for (const NoiseSource& source : sources_) {
      if (source.activation == kNoValue &&
          float_weights_ + weights_of(source.layers[0]) > kMaxFloatWeights * total_weights_)
        continue;
      if (best == nullptr || source.noise[part] * best->cost > best->noise[part] * source.cost)
        best = &source;
    }
    return best;
  }

  void remove(const NoiseSource& source) {
    const ValueId activation = source.activation;
    const std::vector<size_t> layers = source.layers;
    sources_.erase(sources_.begin() + (&source - sources_.data()));
    if (activation == kNoValue) {
      float_weights_ += weights_of(layers[0]);
      exemptions_.layers.insert(layers[0]);
    } else {
      exemptions_.activations.insert(activation);
    }
    placement_ = place_quantization(graph_, layers_, exemptions_);
    // Sums and gates beside a float layer are no longer rounded either.
    std::erase_if(sources_, [&](const NoiseSource& other) {
      return other.activation != kNoValue && !placement_.activations.contains(other.activation);
    });
    if (activation == kNoValue) return;
    for (const size_t index : layers) {
      NoiseSource& weights = sources_.emplace_back(weights_source(index));
      weights.noise = measure(weights);
    }
  }

  /// One round. Returns whether it changed anything.
  bool remove_sources(const Noise& measured) {
    const Noise first_sum = sum_of_sources(measured.size());
    const double aim = is_within(measured, 1) ? 1 : kMargin;
    for (bool has_changed = false;; has_changed = true) {
      const Noise sum = sum_of_sources(measured.size());
      Noise estimate(measured.size());
      for (size_t p = 0; p < sum.size(); ++p)
        estimate[p] = sum[p] > 0 ? measured[p] * sum[p] / first_sum[p] : 0;
      const size_t part = worst_part(estimate);
      const NoiseSource* best = best_source(part);
      if (best == nullptr || is_within(estimate, kAmple) ||
          estimate[part] < kTrustedShare * measured[worst_part(measured)] ||
          (is_within(estimate, aim) && best->noise[part] < kBargain * best->cost * sum[part]))
        return has_changed;
      remove(*best);
    }
  }

  [[noreturn]] void refuse(const Verdict& verdict) const {
    const OutputReport& output = *std::max_element(
        verdict.outputs.begin(), verdict.outputs.end(), [](const auto& a, const auto& b) {
          return a.worst_part().error_of_spread < b.worst_part().error_of_spread;
        });
    const PartReport& part = output.worst_part();
    fail(
        "cannot make a faithful model: even in float arithmetic, with {:.0f}% of the weights in "
        "int8, {}{} is off by {:.1f}% of its spread, and the limit is {:g}%",
        100 * (1 - float_weights_ / total_weights_), output.title(),
        part.indices.empty() ? "" : fmt::format(" ({})", part.indices), 100 * part.error_of_spread,
        100 * options_.max_error);
  }

  const Graph graph_;
  Calibration& calibration_;
  const Samples& samples_;
  const QuantizeOptions& options_;
  Judge judge_;
  Exemptions exemptions_;
  const std::map<size_t, Layer> layers_;
  Placement placement_;
  double total_work_ = 0;
  double total_weights_ = 0;
  double float_weights_ = 0;
  std::vector<int64_t> trial_samples_;
  /// Those that are still in the placement.
  std::vector<NoiseSource> sources_;
};

}  // namespace

Choice choose_placement(const Graph& graph, const Exemptions& fixed, Calibration& calibration,
                        const Samples& samples, const QuantizeOptions& options) {
  Choice choice = Search(graph, fixed, calibration, samples, options).run();
  for (OutputReport& report : choice.outputs) {
    const auto is_it = [&](const Port& output) { return output.name == report.name; };
    report.is_output = std::any_of(graph.outputs.begin(), graph.outputs.end(), is_it);
    if (!report.is_output) report.rows = report.same_top_class = 0;
  }
  return choice;
}

}  // namespace wrenlite::quantize
