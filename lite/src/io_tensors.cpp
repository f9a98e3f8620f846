#include "lite/src/io_tensors.h"

#include <algorithm>

#include "lite/src/layout.h"
#include "lite/src/log.h"
#include "lite/src/network_memory.h"
#include "lite/src/shared_tensor.h"

namespace wrenlite {
namespace {

// A model cannot make us create tensors without bound.
constexpr int64_t kMaxPieces = 65536;

std::string list_names(const std::vector<IoTensor>& entries) {
  std::string text;
  for (const IoTensor& entry : entries)
    text += fmt::format("{}'{}'", text.empty() ? "" : ", ", entry.io.name);
  return text.empty() ? "none" : text;
}

const IoTensor* find_in(const std::vector<IoTensor>& entries, const std::string& name) {
  const auto found = std::find_if(entries.begin(), entries.end(),
                                  [&](const IoTensor& entry) { return entry.io.name == name; });
  return found == entries.end() ? nullptr : &*found;
}

std::shared_ptr<lite::Tensor> make_tensor(const TensorType& type, const lite::IO& io,
                                          const Settings& settings) {
  auto tensor = std::make_shared<lite::Tensor>(std::max(settings.config.device_id, 0),
                                               settings.config.device_type, lite::Layout(),
                                               settings.on_gpu() && io.is_host);
  SharedTensor::of(*tensor).replace(array_for_io(type, io.is_host, settings));
  return tensor;
}

IoTensor make_io_tensor(const Port& port, const std::vector<lite::IO>& configured,
                        const Settings& settings) {
  IoTensor result{.io = {port.name}};
  for (const lite::IO& io : configured) {
    if (io.name == port.name) result.io = io;
  }
  if (!settings.on_gpu()) result.io.is_host = true;
  result.staging = array_for_io({}, result.io.is_host, settings);
  result.tensor = make_tensor({port.declared.dtype.value_or(DType::f32)}, result.io, settings);
  return result;
}

/// Open extents start as 1. If even the rank is open, the input starts with no shape.
TensorType initial_type(const Declaration& declared, const lite::Layout& configured) {
  if (configured.ndim > 0) {
    const TensorType type = from_lite(configured);
    require(type.dtype == declared.dtype.value_or(type.dtype),
            "it is configured as {}, but the model takes {}", type.dtype,
            declared.dtype.value_or(type.dtype));
    return type;
  }
  TensorType type{declared.dtype.value_or(DType::f32)};
  if (!declared.shape) return type;
  for (int64_t extent : *declared.shape) type.shape.push_back(extent < 0 ? 1 : extent);
  return as_seen_by_caller(type);
}

IoTensor make_input(const Port& input, const Settings& settings) {
  IoTensor entry = make_io_tensor(input, settings.io.inputs, settings);
  entry.is_scalar = input.declared.shape == Shape();
  TensorType type = initial_type(input.declared, entry.io.config_layout);
  entry.tensor->set_layout(to_lite(type));
  if (!input.name.empty() && input.name == settings.config.discrete_input_name) {
    const int64_t batch = type.shape.rank() > 0 ? type.shape[0] : 0;
    require(batch > 0 && batch <= kMaxPieces,
            "a discrete input needs a batch size from 1 to {}, but its shape is {}", kMaxPieces,
            type.shape);
    type.shape[0] = 1;
    for (int64_t i = 0; i < batch; ++i)
      entry.pieces.push_back(make_tensor(type, entry.io, settings));
  }
  return entry;
}

TensorType type_for_engine(const IoTensor& input, TensorType type) {
  if (input.is_scalar && type.shape == Shape{1}) type.shape = {};
  return type;
}

StridedArray hold(const lite::Tensor& tensor) {
  return SharedTensor::of(tensor).with_array([](StridedArray& array) {
    array.require_not_outgrown();
    array.data();
    return array;
  });
}

/// The input in dense memory that stays put until the next run.
StridedArray& gather(IoTensor& input) {
  if (!input.pieces.empty()) {
    std::vector<StridedArray> pieces;
    for (const auto& piece : input.pieces) pieces.push_back(hold(*piece));
    concat(pieces, 0, input.staging);
    return input.staging;
  }
  input.held = hold(*input.tensor);
  if (input.held.layout().is_dense()) return input.held;
  input.staging.set_type(input.held.layout());
  input.staging.assign(input.held);
  return input.staging;
}

}  // namespace

IoTensors::IoTensors(const Session& session, const Settings& settings) {
  for (const Port& input : session.graph().inputs) {
    inputs_.push_back(with_context([&] { return fmt::format("input '{}'", input.name); },
                                   [&] { return make_input(input, settings); }));
  }
  for (const Port& output : session.graph().outputs) {
    outputs_.push_back(make_io_tensor(output, settings.io.outputs, settings));
  }
  for (const lite::IO& io : settings.io.inputs) find(io.name, LITE_INPUT);
  for (const lite::IO& io : settings.io.outputs) find(io.name, LITE_OUTPUT);
  if (const std::string& name = settings.config.discrete_input_name; !name.empty()) {
    find(name, LITE_INPUT);
  }
  input_views_.resize(inputs_.size());
  infer_output_layouts(session);
}

void IoTensors::infer_output_layouts(const Session& session) {
  std::vector<TensorType> types;
  for (const IoTensor& input : inputs_) {
    const TensorType type = from_lite(input.tensor->get_layout());
    if (type.shape.rank() == 0) return;
    types.push_back(type_for_engine(input, type));
  }
  try {
    const std::vector<std::optional<TensorType>> inferred = session.infer_outputs(types);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const std::optional<TensorType>& type = inferred[i];
      if (type) outputs_[i].tensor->set_layout(to_lite(as_seen_by_caller(*type)));
    }
  } catch (const Error& error) {
    // Declared shapes are hints: the caller may yet give ones that work.
    log(DEBUG, "the outputs have no layouts until the first run: {}", error.what());
  }
}

void IoTensors::take_over_tensors(const IoTensors& earlier) {
  const auto take_over = [](std::shared_ptr<lite::Tensor>& fresh,
                            const std::shared_ptr<lite::Tensor>& old) {
    SharedTensor::of(*fresh).with_array(
        [&](StridedArray& array) { SharedTensor::of(*old).replace(array); });
    fresh = old;
  };
  const auto take_over_all = [&](std::vector<IoTensor>& entries,
                                 const std::vector<IoTensor>& old_entries) {
    for (IoTensor& entry : entries) {
      const IoTensor* old = find_in(old_entries, entry.io.name);
      if (old == nullptr || old->tensor->get_device_type() != entry.tensor->get_device_type() ||
          old->staging.device() != entry.staging.device() ||
          find_in(entries, entry.io.name) != &entry)
        continue;
      take_over(entry.tensor, old->tensor);
      for (size_t i = 0; i < std::min(entry.pieces.size(), old->pieces.size()); ++i) {
        take_over(entry.pieces[i], old->pieces[i]);
      }
    }
  };
  take_over_all(inputs_, earlier.inputs_);
  take_over_all(outputs_, earlier.outputs_);
}

const IoTensor& IoTensors::find(const std::string& name, LiteTensorPhase phase) const {
  require(phase == LITE_IO || phase == LITE_INPUT || phase == LITE_OUTPUT,
          "{} is not a LiteTensorPhase", static_cast<int>(phase));
  const IoTensor* entry = phase == LITE_OUTPUT ? nullptr : find_in(inputs_, name);
  if (entry == nullptr && phase != LITE_INPUT) entry = find_in(outputs_, name);
  if (entry != nullptr) return *entry;
  constexpr const char* kKinds[] = {"input or output", "input", "output"};
  fail("the model has no {} named '{}' (inputs: {}; outputs: {})", kKinds[phase], name,
       list_names(inputs_), list_names(outputs_));
}

std::span<const TensorView> IoTensors::hold_inputs() {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    IoTensor& input = inputs_[i];
    with_context([&] { return fmt::format("input '{}'", input.io.name); },
                 [&] {
                   StridedArray& array = gather(input);
                   input_views_[i] = {type_for_engine(input, array.layout()), array.data()};
                 });
  }
  return input_views_;
}

void* IoTensors::output_memory(IoTensor& output, const TensorType& type) {
  const bool wants_values = output.io.io_type != LITE_IO_SHAPE;
  SharedTensor::of(*output.tensor).with_array([&](StridedArray& array) {
    array.require_not_outgrown();
    array.make_room_for(type);
    if (!wants_values) return;
    array.data();
    output.held = array;
  });
  if (wants_values && output.held.layout().is_dense()) return output.held.data();
  output.staging.set_type(type);
  return output.staging.data();
}

void IoTensors::run(Session& session, StepObserver* observer) {
  const auto memory = [&](size_t index, const TensorType& type) {
    IoTensor& output = outputs_[index];
    return with_context([&] { return fmt::format("output '{}'", output.io.name); },
                        [&] { return output_memory(output, as_seen_by_caller(type)); });
  };
  session.run(input_views_, memory, observer);
  for (IoTensor& output : outputs_) {
    if (!output.held.layout().is_dense()) output.held.assign(output.staging);
  }
}

void IoTensors::invalidate_outputs() {
  for (const IoTensor& output : outputs_) {
    SharedTensor::of(*output.tensor).with_array([](StridedArray& array) {
      if (array.layout().is_dense()) array.set_type({array.layout().dtype});
    });
  }
}

}  // namespace wrenlite
