#include "lite/load_and_run/findings.h"

#include <algorithm>

#include "lite/load_and_run/text.h"
#include "lite/src/log.h"

namespace wrenlite::tool {
namespace {

constexpr size_t kNamesShown = 3;
constexpr size_t kLineWidth = 100;

/// The first few, in quotes.
std::string some_of(const std::vector<std::string>& names) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < std::min(names.size(), kNamesShown); ++i) {
    parts.push_back(fmt::format("'{}'", printable(names[i])));
  }
  if (names.size() > kNamesShown)
    parts.push_back(fmt::format("and {} more", names.size() - kNamesShown));
  return joined(parts);
}

void print_port(const ModelInfo::Declared& port, const TensorType* actual) {
  const bool is_news = actual != nullptr && describe(*actual) != port.type;
  fmt::print("  {}: {}{}\n", printable(port.name), printable(port.type),
             is_news ? fmt::format(", here {}", actual->shape) : "");
}

void print_operators(const std::map<std::string, int64_t>& counts) {
  std::vector<std::pair<std::string, int64_t>> sorted(counts.begin(), counts.end());
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  fmt::print("operators:\n");
  std::string line = " ";
  for (const auto& [op, count] : sorted) {
    const std::string part =
        fmt::format(" {} {}{}", count, op, op == sorted.back().first ? "" : ",");
    if (line.size() + part.size() > kLineWidth) fmt::print("{}\n", std::exchange(line, " "));
    line += part;
  }
  fmt::print("{}\n", sorted.empty() ? "  none" : line);
}

void print_plan(const Profile& profile) {
  const int64_t loops = std::count_if(profile.layers.begin(), profile.layers.end(),
                                      [](const Layer& layer) { return !layer.operations; });
  const std::string proviso = loops > 0 ? ", without the inside of " + counted(loops, "loop") : "";
  fmt::print("arithmetic: {} in {}{}\n", with_prefix(profile.operations, "FLOP"),
             counted(std::ssize(profile.layers), "step"), proviso);
  fmt::print("planned memory: {}{}\n", with_prefix(profile.arena_bytes, "B"), proviso);
}

std::string describe_place(const Fault& fault) {
  if (fault.op.empty()) return fmt::format("'{}'", printable(fault.node));
  const bool names_value = !fault.value.empty() && fault.value != fault.node;
  return fmt::format("node '{}' ({}{}){}", printable(fault.node), fault.op,
                     fault.kernel.empty() ? "" : ", kernel " + fault.kernel,
                     names_value ? fmt::format(", in '{}'", printable(fault.value)) : "");
}

void print_verification(const Verification& result) {
  if (result.differences.empty()) {
    fmt::print(
        "  the reference kernels agree on {}; the largest error is {:.2g} of a value's size\n",
        counted(result.values, "value"), result.largest_error);
  } else {
    const Fault& first = result.differences[0];
    fmt::print("  the reference kernels disagree on {} of {}\n", result.differences.size(),
               counted(result.values, "value"));
    fmt::print("  first difference: {}\n    {}\n", describe_place(first), first.complaint);
    std::vector<std::string> others;
    for (const Fault& fault : result.differences) {
      if (&fault != &first) others.push_back(fault.node);
    }
    if (!others.empty()) fmt::print("  others: {}\n", some_of(others));
  }
  if (result.first_nan) {
    const Fault& place = *result.first_nan;
    fmt::print("  first NaN: {}{}\n    {}; {}\n", place.op.empty() ? "input " : "",
               describe_place(place), place.complaint,
               result.outputs_hold_nan ? "the outputs hold NaN too" : "the outputs hold none");
  } else if (result.outputs_hold_nan) {
    fmt::print("  the outputs hold NaN\n");
  }
}

bool has_passed(const TestResult& test) {
  return (!test.verification || test.verification->passed()) &&
         std::all_of(test.outputs.begin(), test.outputs.end(), [](const OutputResult& output) {
           return !output.difference || output.difference->matches();
         });
}

void log_output(const std::string& name, const OutputResult& output) {
  const auto& [lowest, highest, finite, nans] = output.range;
  const int64_t infinite = output.type.shape.product() - finite - nans;
  log(INFO, "output '{}': {}{}{}{}", printable(name), output.type,
      finite > 0 ? fmt::format(", from {:.4g} to {:.4g}", lowest, highest) : "",
      nans > 0 ? fmt::format(", {} NaN", nans) : "",
      infinite > 0 ? fmt::format(", {} infinite", infinite) : "");
}

}  // namespace

bool Findings::passed() const { return std::all_of(tests.begin(), tests.end(), has_passed); }

void print_model_info(const Findings& findings) {
  if (const std::optional<ModelInfo>& model = findings.model) {
    const TestResult none;
    const TestResult& test = findings.tests.empty() ? none : findings.tests.back();
    fmt::print("inputs:\n");
    for (size_t i = 0; i < model->inputs.size(); ++i) {
      print_port(model->inputs[i], i < test.inputs.size() ? &test.inputs[i] : nullptr);
    }
    fmt::print("outputs:\n");
    for (size_t i = 0; i < model->outputs.size(); ++i) {
      print_port(model->outputs[i], i < test.outputs.size() ? &test.outputs[i].type : nullptr);
    }
  }
  // After a failure, the counts may be those of a part of the model.
  if (const std::optional<ModelInfo>& model = findings.model; model && !findings.error) {
    print_operators(model->operators);
    fmt::print("parameters: {} in {}\n", with_prefix(model->parameters, ""),
               with_prefix(model->parameter_bytes, "B"));
  }
  if (findings.profile) print_plan(*findings.profile);
  if (!findings.obstacles.empty()) fmt::print("obstacles:\n");
  for (const auto& [cause, nodes] : findings.obstacles) {
    fmt::print("  {}\n", printable(cause));
    if (!nodes.empty()) fmt::print("    at {}\n", some_of(nodes));
  }
}

void print_checks(const Findings& findings) {
  for (size_t index = 0; const TestResult& test : findings.tests) {
    fmt::print("test #{}{}: {}\n", index++,
               test.name.empty() ? "" : fmt::format(" ({})", printable(test.name)),
               has_passed(test) ? "passed" : "FAILED");
    if (test.verification) print_verification(*test.verification);
    const bool has_expectations = std::any_of(test.outputs.begin(), test.outputs.end(),
                                              [](const auto& output) { return output.difference; });
    for (size_t i = 0; has_expectations && i < test.outputs.size(); ++i) {
      const std::optional<Difference>& difference = test.outputs[i].difference;
      fmt::print("  output '{}': {}\n", printable(findings.model.value().outputs[i].name),
                 !difference ? "not compared"
                 : difference->matches()
                     ? fmt::format("as expected, to within {:.2g}", difference->largest)
                     : difference->complaint);
    }
  }
}

void log_summary(const Findings& findings) {
  const std::vector<OutputResult>& outputs = findings.tests.back().outputs;
  for (size_t i = 0; i < outputs.size(); ++i) {
    log_output(findings.model.value().outputs[i].name, outputs[i]);
  }
  for (size_t index = 0; index < findings.tests.size(); ++index) {
    const std::optional<Latency>& latency = findings.tests[index].latency;
    if (!latency) continue;
    log(INFO, "latency{}: median {}, p90 {}, p99 {}; {:.{}f} runs/s{}",
        findings.tests.size() > 1 ? fmt::format(" #{}", index) : "",
        duration(latency->percentile(50)), duration(latency->percentile(90)),
        duration(latency->percentile(99)), latency->runs_per_second,
        latency->runs_per_second < 100 ? 2 : 0,
        findings.networks > 1 ? " on " + counted(findings.networks, "network") : "");
  }
  log(INFO, "load {}, {}peak memory {}", duration(findings.load_seconds),
      findings.first_run_seconds ? "first run " + duration(*findings.first_run_seconds) + ", " : "",
      with_prefix(findings.peak_memory, "B"));
}

}  // namespace wrenlite::tool
