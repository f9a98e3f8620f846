// What a loaded model says about its inputs, its outputs and itself.

#include <algorithm>

#include "dnn/cpu/isa.h"
#include "formats/description.h"
#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"
#include "lite-c/wrenlite_c.h"
#include "lite/src/layout.h"
#include "runtime/model.h"

using namespace wrenlite;
using namespace wrenlite::c;

namespace {

using GraphPointer = std::shared_ptr<const Graph>;

/// Fills what the outputs leave undeclared or open from what the inputs imply. An open extent is
/// taken as 1, which decides the outputs' element types but not their shapes.
std::vector<Port> completed_outputs(const GraphPointer& graph) {
  std::vector<Port> outputs = graph->outputs;
  const auto is_declared = [](const Port& port) {
    return port.declared.dtype && port.declared.shape;
  };
  const auto is_fixed = [](const Port& port) { return port.declared.complete().has_value(); };
  if (!std::ranges::all_of(graph->inputs, is_declared)) return outputs;
  const bool has_open_extent = !std::ranges::all_of(graph->inputs, is_fixed);
  if (std::ranges::all_of(outputs, has_open_extent ? +is_declared : +is_fixed)) return outputs;
  std::vector<TensorType> types;
  for (const Port& input : graph->inputs) {
    Shape shape = *input.declared.shape;
    std::replace(shape.begin(), shape.end(), -1, 1);
    types.push_back({*input.declared.dtype, shape});
  }
  try {
    const auto inferred = Session(graph, {.kernels = &dnn::cpu_kernels()}).infer_outputs(types);
    for (size_t i = 0; i < outputs.size(); ++i) {
      Declaration& declared = outputs[i].declared;
      if (!inferred[i]) continue;
      declared.dtype = inferred[i]->dtype;
      if (has_open_extent || is_fixed(outputs[i])) continue;
      declared.shape = inferred[i]->shape;
      declared.axis_names.clear();
    }
  } catch (const Error&) {
    // Declared shapes are hints, and need not be ones that the model can run on.
  }
  return outputs;
}

std::vector<Port> untied(std::vector<Port> ports) {
  std::erase_if(ports, [](const Port& port) { return port.state.has_value(); });
  return ports;
}

WrenlitePort entry_for_c(const Port& port, Loans& loans) {
  const auto& [dtype, shape, axis_names] = port.declared;
  WrenlitePort result = {.name = loans.lend(port.name),
                         .has_data_type = dtype.has_value(),
                         .data_type = to_lite(dtype.value_or(DType::f32)),
                         .rank = shape ? shape->rank() : -1};
  if (!shape) return result;
  result.shape_is_example = axis_names.size() != shape->rank();
  std::copy(shape->begin(), shape->end(), result.shape);
  for (int axis = 0; axis < shape->rank() && !result.shape_is_example; ++axis) {
    if (!axis_names[axis].empty()) result.axis_names[axis] = loans.lend(axis_names[axis]);
  }
  return result;
}

WrenliteMetadata entry_for_c(const std::pair<std::string, std::string>& entry, Loans& loans) {
  return {loans.lend(entry.first), loans.lend(entry.second), entry.second.size()};
}

/// A C function that gives the number of items that `get` finds in the model, or the items.
template <class T, class Get>
int list(WrenliteModel model, size_t* count, T* items, const Get& get) {
  return guard([&] {
    const ModelEntry entry = model_entry_of(model);
    const auto& found = get(entry);
    if (count != nullptr) *count = found.size();
    if (items == nullptr) return;
    for (const auto& item : found) *items++ = entry_for_c(item, *entry.loans);
  });
}

int list_labels(WrenliteModel model, std::vector<Port> Graph::*ports, size_t index,
                WrenliteLabelUse* use, size_t* count, WrenliteLabel* labels) {
  return guard([&] {
    const ModelEntry entry = model_entry_of(model);
    const std::vector<Port> listed = untied(*entry.model().graph().*ports);
    require(index < listed.size(), "there is no {} {}",
            ports == &Graph::inputs ? "input" : "output", index);
    const Labels* found = listed[index].labels.get();
    if (use != nullptr) {
      *use = found == nullptr        ? WRENLITE_LABELS_NONE
             : found->are_of_columns ? WRENLITE_LABELS_OF_COLUMNS
                                     : WRENLITE_LABELS_OF_ELEMENTS;
    }
    if (count != nullptr)
      *count = found != nullptr ? found->texts.size() + found->numbers.size() : 0;
    if (found == nullptr || labels == nullptr) return;
    for (const std::string& text : found->texts) *labels++ = {entry.loans->lend(text), text.size()};
    for (const int64_t number : found->numbers) *labels++ = {.number = number};
  });
}

}  // namespace

static_assert(WRENLITE_MAX_RANK == kMaxRank);

int wrenlite_get_inputs(WrenliteModel model, size_t* count, WrenlitePort* inputs) {
  return list(model, count, inputs,
              [](const ModelEntry& entry) { return untied(entry.model().graph()->inputs); });
}

int wrenlite_get_outputs(WrenliteModel model, size_t* count, WrenlitePort* outputs) {
  return list(model, count, outputs, [&](const ModelEntry& entry) {
    const GraphPointer& graph = entry.model().graph();
    return untied(outputs == nullptr ? graph->outputs : completed_outputs(graph));
  });
}

int wrenlite_get_input_labels(WrenliteModel model, size_t index, WrenliteLabelUse* use,
                              size_t* count, WrenliteLabel* labels) {
  return list_labels(model, &Graph::inputs, index, use, count, labels);
}

int wrenlite_get_output_labels(WrenliteModel model, size_t index, WrenliteLabelUse* use,
                               size_t* count, WrenliteLabel* labels) {
  return list_labels(model, &Graph::outputs, index, use, count, labels);
}

int wrenlite_get_metadata(WrenliteModel model, size_t* count, WrenliteMetadata* entries) {
  return list(model, count, entries,
              [](const ModelEntry& entry) { return entry.model().graph()->metadata; });
}

int wrenlite_get_optional_inputs(WrenliteModel model, size_t* count, WrenlitePort* inputs) {
  return list(model, count, inputs, [](const ModelEntry& entry) {
    return entry.overrides ? entry.description()->optional_inputs : std::vector<Port>();
  });
}

int wrenlite_get_description(WrenliteModel model, WrenliteDescription* description) {
  return guard_result(description, [&]() -> WrenliteDescription {
    const ModelEntry entry = model_entry_of(model);
    entry.model();
    const auto found = entry.description();
    if (!found) return {"", "", "", "", "", INT64_MAX};
    Loans& loans = *entry.loans;
    return {loans.lend(found->producer_name),    loans.lend(found->graph_name),
            loans.lend(found->domain),           loans.lend(found->doc_string),
            loans.lend(found->graph_doc_string), found->version};
  });
}
