#include "runtime/host_step.h"

#include <algorithm>

#include "dnn/core/arithmetic.h"

namespace wrenlite {

bool DeviceMemory::holds(const void* address) const {
  return std::any_of(blocks.begin(), blocks.end(), [&](const Block& block) {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(block.data) <
           static_cast<uintptr_t>(block.bytes);
  });
}

HostStep::HostStep(dnn::Kernel kernel, const NodeOperands& operands)
    : kernel_(std::move(kernel)),
      algorithm_(fmt::format("cpu: {}", kernel_.algorithm)),
      host_bytes_(kernel_.scratch_bytes),
      inputs_(std::max(operands.input_count(), kMinFrameInputs)),
      outputs_(std::max(operands.output_count(), kMinFrameOutputs)) {
  for (size_t i = 0; i < operands.input_count(); ++i) {
    if (operands.has_input(i) && !operands.constant(i))
      fetched_.push_back(place(i, operands.input(i)));
  }
  for (size_t i = 0; i < operands.output_count(); ++i) {
    if (!operands.is_dynamic_output(i)) returned_.push_back(place(i, operands.output(i)));
  }
}

HostStep::Operand HostStep::place(size_t index, const Layout& layout) {
  const dnn::MemorySpan span = dnn::MemorySpan::of(layout);
  const int64_t offset = round_up(host_bytes_, kBufferAlignment);
  host_bytes_ = checked_add(offset, span.bytes);
  return {index, span, offset, span.bytes > layout.bytes()};
}

void HostStep::run(const dnn::Frame& frame, dnn::Device& device, const DeviceMemory& device_memory,
                   std::byte* host_memory) {
  const auto fetch = [&](const Operand& operand, const std::byte* first, bool with_elements) {
    std::byte* const copy = host_memory + operand.host_offset;
    if (with_elements) device.copy(copy, first + operand.span.offset, operand.span.bytes);
    return copy - operand.span.offset;
  };
  std::copy_n(frame.inputs, inputs_.size(), inputs_.begin());
  std::copy_n(frame.outputs, outputs_.size(), outputs_.begin());
  for (const Operand& input : fetched_) {
    const auto* first = frame.in<std::byte>(input.index);
    if (device_memory.holds(first)) inputs_[input.index] = fetch(input, first, true);
  }
  for (const Operand& output : returned_) {
    outputs_[output.index] = fetch(output, frame.out<std::byte>(output.index), output.has_gaps);
  }
  try {
    device.wait();
  } catch (const Error& error) {
    // An earlier step has failed, and an Error would be given this one's name.
    throw std::runtime_error(error.what());
  }

  kernel_.run({inputs_.data(), outputs_.data(), host_memory, frame.pool});
  for (const Operand& output : returned_) {
    device.copy(frame.out<std::byte>(output.index) + output.span.offset,
                host_memory + output.host_offset, output.span.bytes);
  }
}

}  // namespace wrenlite
