#pragma once

#include <map>
#include <vector>

#include "quantize/output_parts.h"
#include "quantize/report.h"
#include "quantize/samples.h"
#include "runtime/session.h"

namespace wrenlite::quantize {

/// The square of error_of_spread, for each part of each output. Independent causes add up in it.
using Noise = std::vector<double>;

struct Verdict {
  std::vector<OutputReport> outputs;
  Noise noise;
  /// For each sample, the noise of its worst part.
  std::vector<double> noise_of_samples;
};

/// Compares graphs with a float one, on the samples.
class Judge {
 public:
  /// The graph has the outputs to compare. The samples must outlive this.
  Judge(const Graph& exact, const Samples& samples, SessionOptions running);

  Verdict on_all_samples(Graph candidate);
  /// These samples and their exact results stay in memory, since they will be asked for again.
  Verdict on_samples(Graph candidate, const std::vector<int64_t>& indices);

 private:
  struct Case {
    std::vector<Tensor> inputs;
    std::vector<Tensor> exact;
  };

  Session open(Graph graph) const;
  Case load(int64_t index);
  Verdict compare(Graph candidate, int64_t count, FunctionRef<Case(int64_t)> case_at);

  const Samples& samples_;
  SessionOptions running_;
  Session exact_;
  /// For each output.
  std::vector<std::vector<Part>> parts_;
  std::map<int64_t, Case> cached_;
};

}  // namespace wrenlite::quantize
