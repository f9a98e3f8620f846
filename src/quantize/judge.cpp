#include "quantize/judge.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "passes/passes.h"

namespace wrenlite::quantize {
namespace {

// Samples and their exact results are kept up to this size. The others are run again.
constexpr int64_t kCachedBytes = 128 << 20;
// Stands for a NaN or an infinity, so that sums and ratios of noise stay finite.
constexpr double kMaxNoise = 1e6;

double ratio(double noise, double signal) {
  return noise == 0 ? 0 : std::min(noise / signal, kMaxNoise);
}

/// The length of a row, if the shape is [classes] or [batch, classes], but for later extents of 1.
int64_t class_count(const Shape& shape) {
  const Shape row = shape.slice(shape.rank() > 1, shape.rank());
  return row.product() > 1 && row.contains(row.product()) ? row.product() : 0;
}

/// The differences in one output, over samples.
class OutputError {
 public:
  OutputError(const Port& port, const std::vector<Part>& parts)
      : report_{port.name}, parts_(parts), sums_(parts.size()) {}

  /// Returns the noise of the worst part in this sample.
  double add(const Tensor& exact, const Tensor& candidate) {
    const bool has_same_shape = exact.shape() == candidate.shape();
    const std::vector<double> wanted = exact.to_doubles();
    const std::vector<double> got = candidate.to_doubles();
    if (!has_same_shape) ++report_.other_shapes;
    if (has_same_shape && is_float(exact.dtype())) count_top_classes(exact.shape(), wanted, got);

    double worst = 0;
    for (size_t p = 0; p < parts_.size(); ++p) {
      Sum sum;
      parts_[p].for_each_element(exact.shape(), [&](int64_t i) {
        const double error = has_same_shape ? difference(wanted[i], got[i]) : 0;
        report_.largest_difference = std::max(report_.largest_difference, error);
        sum.squares += has_same_shape ? error * error : parts_[p].spread_square;
        ++sum.count;
      });
      sums_[p] = {sums_[p].squares + sum.squares, sums_[p].count + sum.count};
      worst = std::max(worst, ratio(sum.squares, sum.count * parts_[p].spread_square));
    }
    return worst;
  }

  OutputReport report() const {
    OutputReport report = report_;
    for (size_t p = 0; p < parts_.size(); ++p) {
      const auto relative_to = [&](double square) {
        return std::sqrt(ratio(sums_[p].squares, sums_[p].count * square));
      };
      report.parts.push_back({parts_[p].text(), relative_to(parts_[p].mean_square),
                              relative_to(parts_[p].spread_square)});
    }
    return report;
  }

 private:
  struct Sum {
    double squares = 0;
    double count = 0;
  };

  static double difference(double wanted, double got) {
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) return 0;
    return std::isnan(got - wanted) ? HUGE_VAL : std::fabs(got - wanted);
  }

  void count_top_classes(const Shape& shape, const std::vector<double>& wanted,
                         const std::vector<double>& got) {
    const int64_t classes = class_count(shape);
    const auto top = [&](const double* row) { return std::max_element(row, row + classes) - row; };
    for (size_t first = 0; classes > 0 && first < wanted.size(); first += classes, ++report_.rows)
      report_.same_top_class += top(&wanted[first]) == top(&got[first]) ? 1 : 0;
  }

  OutputReport report_;
  const std::vector<Part>& parts_;
  std::vector<Sum> sums_;
};

}  // namespace

Judge::Judge(const Graph& exact, const Samples& samples, SessionOptions running)
    : samples_(samples), running_(std::move(running)), exact_(open(exact)) {
  std::vector<PartFinder> finders(exact.outputs.size());
  int64_t bytes = 0;
  for (int64_t index = 0; index < samples.count; ++index) {
    samples.on_progress("sizing the outputs", index, samples.count);
    Case sample = load(index);
    for (size_t i = 0; i < finders.size(); ++i) {
      finders[i].add(sample.exact[i].shape(), sample.exact[i].to_doubles());
      bytes += sample.exact[i].type().bytes();
    }
    for (const Tensor& input : sample.inputs) bytes += input.type().bytes();
    if (bytes <= kCachedBytes) cached_[index] = std::move(sample);
  }
  for (const PartFinder& finder : finders) parts_.push_back(finder.parts());
}

Session Judge::open(Graph graph) const {
  passes::optimize_model(graph);
  return {std::make_shared<const Graph>(std::move(graph)), running_};
}

Judge::Case Judge::load(int64_t index) {
  if (const auto found = cached_.find(index); found != cached_.end()) return found->second;
  Case sample;
  samples_.visit(index, [&](int64_t, const std::vector<Tensor>& inputs) {
    sample = {inputs, exact_.run(inputs)};
  });
  return sample;
}

Verdict Judge::on_all_samples(Graph candidate) {
  return compare(std::move(candidate), samples_.count, [&](int64_t index) {
    samples_.on_progress("comparing", index, samples_.count);
    return load(index);
  });
}

Verdict Judge::on_samples(Graph candidate, const std::vector<int64_t>& indices) {
  return compare(std::move(candidate), std::ssize(indices),
                 [&](int64_t i) { return cached_[indices[i]] = load(indices[i]); });
}

Verdict Judge::compare(Graph candidate, int64_t count, FunctionRef<Case(int64_t)> case_at) {
  std::vector<OutputError> errors;
  errors.reserve(parts_.size());
  for (size_t i = 0; i < parts_.size(); ++i) errors.emplace_back(candidate.outputs[i], parts_[i]);
  Session session = open(std::move(candidate));
  Verdict verdict;
  for (int64_t position = 0; position < count; ++position) {
    const Case sample = case_at(position);
    const std::vector<Tensor> got = session.run(sample.inputs);
    double& worst = verdict.noise_of_samples.emplace_back();
    for (size_t i = 0; i < errors.size(); ++i)
      worst = std::max(worst, errors[i].add(sample.exact[i], got[i]));
  }
  for (const OutputError& error : errors) {
    for (const PartReport& part : verdict.outputs.emplace_back(error.report()).parts)
      verdict.noise.push_back(part.error_of_spread * part.error_of_spread);
  }
  return verdict;
}

}  // namespace wrenlite::quantize
