// From named values to one call of wrenlite_run_into.

#include <algorithm>
#include <utility>

#include "lite-c/onnxruntime/encoding.h"
#include "lite-c/onnxruntime/entries.h"
#include "lite-c/onnxruntime/status.h"
#include "lite-c/onnxruntime/tensors.h"
#include "lite-c/src/guard.h"

namespace wrenlite::ort {
namespace {

const Port& port_named(const Ports& ports, const char* kind, Text name) {
  const auto found = ports.positions.find(name);
  require(found != ports.positions.end(), "the model has no {} named '{}'", kind, name);
  return ports.list[found->second];
}

bool admits(const Port& port, const Content& tensor) {
  const TensorInfo& declared = port.type.tensor;
  if (declared.element != Element::undefined && declared.element != tensor.element) return false;
  // ONNX Runtime takes any shape for a scalar too, and programs do pass {1}.
  if (declared.shape.empty() || !port.shape_is_binding) return true;
  return std::ranges::equal(declared.shape, tensor.shape, [](int64_t wanted, int64_t extent) {
    return wanted < 0 || wanted == extent;
  });
}

void require_output_is(const Port& port, const Content& given, Element element,
                       std::span<const int64_t> shape) {
  if (given.element == element && std::ranges::equal(given.shape, shape)) return;
  fail("output '{}' is {}, but its value is {}", port.name, describe_tensor(element, shape),
       describe_tensor(given.element, given.shape));
}

std::span<const int64_t> shape_of(const WrenliteArray& array) {
  return std::span(array.shape, array.rank);
}

/// Takes over the memory of a result.
SharedContent adopt(WrenliteArray& result) {
  SharedContent tensor = make_tensor(element_of(result.data_type), shape_of(result));
  tensor->memory = {std::exchange(result.data, nullptr), wrenlite_free};
  return tensor;
}

/// An output from the engine's arrays for it. That is `given`, unless that is null.
SharedContent take(const Port& port, const SharedContent& given, std::span<WrenliteOutput> arrays) {
  if (port.encoding == Port::Encoding::plain) {
    WrenliteArray& result = arrays[0].result;
    if (!given) return adopt(result);
    require_output_is(port, *given, element_of(result.data_type), shape_of(result));
    return given;
  }
  std::vector<SharedContent> tensors;
  for (WrenliteOutput& array : arrays) tensors.push_back(adopt(array.result));
  SharedContent decoded = decode(port, tensors);
  if (!given) return decoded;
  require(given->kind == decoded->kind, "the value for output '{}' is of another kind", port.name);
  if (given->kind == ValueKind::tensor)
    require_output_is(port, *given, decoded->element, decoded->shape);
  *given = std::move(*decoded);
  return given;
}

class OneRun {
 public:
  OneRun(const Session& session, size_t output_count)
      : session_(session), inputs_(session.inputs.array_count, {.rank = WRENLITE_NOT_FED}) {
    require(output_count > 0, "no output is asked for");
    outputs_.reserve(output_count);
    asked_.reserve(output_count);
  }
  OneRun(const OneRun&) = delete;
  OneRun& operator=(const OneRun&) = delete;

  ~OneRun() {
    for (const WrenliteOutput& output : outputs_) {
      if (output.result.data != output.memory) wrenlite_free(output.result.data);
    }
  }

  void feed(Text name, const SharedContent& content) {
    const Port& port = port_named(session_.inputs, "input", name);
    if (port.type.kind == ValueKind::tensor && !admits(port, tensor_of(content))) {
      fail("input '{}' is {}, but the model declares {}", name,
           describe_tensor(content->element, content->shape),
           describe_tensor(port.type.tensor.element, port.type.tensor.shape));
    }
    require_supported(content->shape.size() <= WRENLITE_MAX_RANK,
                      "input '{}' has {} axes, but {} is the most", name, content->shape.size(),
                      WRENLITE_MAX_RANK);
    if (port.encoding == Port::Encoding::plain) return set_input(port.first_array, *content);
    for (size_t position = port.first_array; const SharedContent& array : encode(port, *content))
      set_input(position++, *encoded_.emplace_back(array));
  }

  /// Unless `given` is null, the output is written there.
  void ask_for(Text name, const SharedContent& given) {
    const Port& port = port_named(session_.outputs, "output", name);
    asked_.emplace_back(&port, given);
    for (size_t i = 0; i < port.array_count(); ++i) outputs_.push_back({port.first_array + i});
    if (!given || port.encoding != Port::Encoding::plain) return;
    outputs_.back().capacity = bytes_of(tensor_of(given));
    outputs_.back().memory = given->memory.get();
  }

  void run(const RunOptions* options) {
    for (const Port& port : std::span(session_.inputs.list).first(session_.required_inputs))
      require(inputs_[port.first_array].rank != WRENLITE_NOT_FED, "input '{}' is missing",
              port.name);
    // So an output that outgrows its value gets the same message as any other that differs.
    WrenliteRunOptions limits = {.may_allocate = 1};
    if (options != nullptr) {
      if (options->terminates.is_raised)
        fail_as(ErrorKind::cancelled, "cancelled, because the terminate flag is set");
      limits.interrupt = wrenlite_read_flag;
      limits.user_data = &options->terminates.is_raised;
    }
    check(wrenlite_run_into(session_.model, inputs_.data(), inputs_.size(), outputs_.data(),
                            outputs_.size(), &limits));
    for (WrenliteOutput* next = outputs_.data(); auto& [port, content] : asked_) {
      content = take(*port, content, {next, port->array_count()});
      next += port->array_count();
    }
  }

  /// By the order that they were asked for in.
  const SharedContent& output(size_t index) const { return asked_[index].second; }

 private:
  void set_input(size_t position, const Content& tensor) {
    WrenliteArray& array = inputs_[position];
    array = {tensor.memory.get(), data_type_of(tensor.element),
             static_cast<int>(tensor.shape.size())};
    std::ranges::copy(tensor.shape, array.shape);
  }

  const Session& session_;
  std::vector<WrenliteArray> inputs_;
  std::vector<SharedContent> encoded_;
  std::vector<WrenliteOutput> outputs_;
  std::vector<std::pair<const Port*, SharedContent>> asked_;
};

}  // namespace

void Run(const Session& session, const RunOptions* options, TextList input_names, HandleList inputs,
         size_t input_count, TextList output_names, size_t output_count, void** outputs) {
  const std::span values = c::array_of(inputs, input_count, "the list of inputs");
  const std::span results = c::array_of(outputs, output_count, "the list of outputs");
  OneRun run(session, output_count);
  for (size_t i = 0; const char* name : c::array_of(input_names, input_count, "a list of names")) {
    run.feed(c::not_null(name, "an input's name"), object_of<Value>(values[i], "input", i).content);
    ++i;
  }
  for (size_t i = 0;
       const char* name : c::array_of(output_names, output_count, "a list of names")) {
    run.ask_for(
        c::not_null(name, "an output's name"),
        results[i] != nullptr ? object_of<Value>(results[i], "output", i).content : nullptr);
    ++i;
  }
  run.run(options);
  // All handles are made before the caller gets any, so that a failure leaves `outputs` alone.
  std::vector<Owned<Value>> made(output_count);
  for (size_t i = 0; i < output_count; ++i) {
    if (results[i] == nullptr) made[i] = std::make_unique<Value>(run.output(i));
  }
  for (size_t i = 0; i < output_count; ++i) {
    if (made[i]) results[i] = Object::give_to_caller(std::move(made[i]));
  }
}

void RunWithBinding(const Session& session, const RunOptions* options, Binding& binding) {
  OneRun run(session, binding.outputs.size());
  for (const Binding::Bound& input : binding.inputs) run.feed(input.name, input.content);
  for (const Binding::Bound& output : binding.outputs)
    run.ask_for(output.name, output.is_made_by_run ? nullptr : output.content);
  run.run(options);
  for (size_t i = 0; i < binding.outputs.size(); ++i) binding.outputs[i].content = run.output(i);
}

}  // namespace wrenlite::ort
