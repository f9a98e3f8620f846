#include "lite/load_and_run/check/verify.h"

#include <algorithm>
#include <map>
#include <set>

#include "dnn/reference/kernels.h"
#include "lite/load_and_run/progress_bar.h"
#include "lite/src/loaded_model.h"
#include "lite/src/value_dump.h"

namespace wrenlite::tool {
namespace {

/// A value of the tuned run, and the step that wrote it.
struct Kept {
  Tensor tensor;
  Fault writer;
};

using KeptValues = std::map<std::string, Kept, std::less<>>;

Fault place_of(const StepInfo& step) {
  return {std::string(step.node_name), label_of(step.node->op), std::string(step.algorithm)};
}

std::optional<Fault> find_nan(const Tensor& tensor, Fault place) {
  const int64_t nans = range_of(tensor).nans;
  if (nans == 0) return std::nullopt;
  place.complaint = fmt::format("{} of {} elements are NaN", nans, tensor.size());
  return place;
}

/// Keeps each named value when it is first seen: as a result or, if it is a view, as an input.
class TunedRun final : public StepObserver {
 public:
  explicit TunedRun(const ModelNodes& nodes) : nodes_(nodes) {}

  void before_step(const StepInfo& step) override {
    for (const StepInfo::Operand& input : step.inputs) keep(input);
  }

  void on_step(const StepInfo& step) override {
    for (const StepInfo::Operand& output : step.outputs) {
      last_writers_[output.block.id] = place_of(step);
      keep(output);
    }
  }

  KeptValues take_values() { return std::move(kept_); }

 private:
  void keep(const StepInfo::Operand& operand) {
    const ModelNodes::Entry* node = nodes_.producer(operand.name);
    if (node == nullptr || operand.is_constant || kept_.contains(operand.name)) return;
    const auto writer = last_writers_.find(operand.block.id);
    kept_[std::string(operand.name)] = {dense_copy(operand), writer != last_writers_.end()
                                                                 ? writer->second
                                                                 : Fault{node->name, node->op}};
  }

  const ModelNodes& nodes_;
  KeptValues kept_;
  std::map<int64_t, Fault> last_writers_;
};

/// A sum's rounding error follows its largest terms, not its own size. Narrow floats are a few of
/// their own steps apart, and quantised integers may round the other way.
Tolerance tolerance_for(DType dtype, double magnitude, const Tolerance& given) {
  if (dtype == DType::i8 || dtype == DType::u8) return {0, std::max(given.absolute, 1.0)};
  if (!is_float(dtype)) return given;
  const double least = dtype == DType::f16 ? 0x1p-8 : dtype == DType::bf16 ? 0x1p-5 : 0;
  return {0, given.absolute + std::max(given.relative, least) * magnitude};
}

class ReferenceRun final : public StepObserver {
 public:
  ReferenceRun(KeptValues kept, const ModelNodes& nodes, const Tolerance& tolerance,
               Verification& result)
      : kept_(std::move(kept)),
        nodes_(nodes),
        tolerance_(tolerance),
        result_(result),
        progress_("verifying", std::ssize(kept_)) {}

  void before_step(const StepInfo& step) override {
    for (const StepInfo::Operand& input : step.inputs) synchronize(input);
  }

  void on_step(const StepInfo& step) override {
    if (step.node->op.is_random()) random_nodes_.emplace(step.node_name);
    for (const StepInfo::Operand& output : step.outputs) {
      if (!result_.first_nan) {
        result_.first_nan = find_nan(dense_copy(output), {.node = std::string(step.node_name),
                                                          .op = label_of(step.node->op),
                                                          .value = std::string(output.name)});
      }
      synchronize(output);
    }
  }

  /// For an output of the model, which no step has shown if it is a view.
  void check_output(const std::string& name, const Tensor& tuned, const Tensor& reference) {
    if (checked_.contains(name)) return;
    const ModelNodes::Entry* node = nodes_.producer(name);
    check(name, {tuned, node != nullptr ? Fault{node->name, node->op} : Fault{name}}, reference);
  }

 private:
  void synchronize(const StepInfo::Operand& operand) {
    const auto found = operand.is_constant ? kept_.end() : kept_.find(operand.name);
    if (found == kept_.end()) return;
    const KeptValues::node_type entry = kept_.extract(found);
    progress_.advance();
    const Tensor& tuned = entry.mapped().tensor;
    const DType dtype = operand.layout.dtype;
    // A pass may put a name to another use, such as for fewer rows or a wider type.
    const bool is_comparable =
        tuned.dtype() == dtype || (is_float(tuned.dtype()) && is_float(dtype));
    if (!is_comparable || tuned.shape() != operand.layout.shape) return;
    check(entry.key(), entry.mapped(), dense_copy(operand));
    if (tuned.size() == 0) return;
    // This run's own memory: its inputs are copies, and constants were left out above.
    dnn::copy_elements(Layout::dense(tuned.type()), tuned.data(), operand.layout,
                       const_cast<void*>(operand.data));
  }

  void check(const std::string& name, const Kept& tuned, const Tensor& reference) {
    checked_.insert(name);
    const ModelNodes::Entry* node = nodes_.producer(name);
    if (node != nullptr && random_nodes_.contains(node->name)) return;
    ++result_.values;
    const Range range = range_of(reference);
    const double magnitude = std::max(-range.lowest, range.highest);
    const Difference difference =
        compare(tuned.tensor, reference, tolerance_for(reference.dtype(), magnitude, tolerance_));
    if (is_float(reference.dtype()) && magnitude > tolerance_.absolute) {
      result_.largest_error = std::max(result_.largest_error, difference.largest / magnitude);
    }
    if (difference.matches()) return;
    Fault& fault = result_.differences.emplace_back(tuned.writer);
    fault.value = name;
    fault.complaint = difference.complaint;
  }

  KeptValues kept_;
  const ModelNodes& nodes_;
  Tolerance tolerance_;
  Verification& result_;
  ProgressBar progress_;
  std::set<std::string> checked_;
  /// Their numbers need not be the same in two runs, so the tuned ones are taken on trust.
  std::set<std::string> random_nodes_;
};

}  // namespace

Verification verify(LoadedModel& tuned, const std::shared_ptr<const Graph>& plain,
                    const ModelNodes& nodes, const Tolerance& tolerance) {
  TunedRun tuned_run(nodes);
  const std::vector<Tensor> tuned_outputs = tuned.rehearse(std::make_shared<Arena>(), tuned_run);

  Verification result;
  std::vector<Tensor> inputs;
  std::vector<TensorView> views;
  for (const TensorView& input : tuned.tensors().hold_inputs()) {
    const std::string& name = plain->inputs[inputs.size()].name;
    views.push_back(inputs.emplace_back(Tensor::copy_of(input)).view());
    if (!result.first_nan)
      result.first_nan = find_nan(inputs.back(), {.node = name, .value = name});
  }

  ReferenceRun reference_run(tuned_run.take_values(), nodes, tolerance, result);
  std::vector<Tensor> outputs(plain->outputs.size());
  Session(plain, {.kernels = &dnn::reference_kernels(), .optimize = false})
      .run(
          views,
          [&](size_t i, const TensorType& type) { return (outputs[i] = Tensor(type)).data(); },
          &reference_run);
  for (size_t i = 0; i < outputs.size(); ++i) {
    reference_run.check_output(plain->values[plain->outputs[i].value].name, tuned_outputs.at(i),
                               outputs[i]);
    result.outputs_hold_nan = result.outputs_hold_nan || range_of(tuned_outputs[i]).nans > 0;
  }
  return result;
}

}  // namespace wrenlite::tool
