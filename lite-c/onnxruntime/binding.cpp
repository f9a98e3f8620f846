// An IoBinding: the arguments of a run, kept by name. It shares the values that it is given.

#include <algorithm>

#include "lite-c/onnxruntime/entries.h"
#include "lite-c/onnxruntime/memory.h"

namespace wrenlite::ort {
namespace {

void bind_name(std::vector<Binding::Bound>& list, Text name, SharedContent content) {
  auto found = std::ranges::find(list, name, &Binding::Bound::name);
  if (found == list.end()) found = list.insert(found, {std::string(name)});
  found->is_made_by_run = content == nullptr;
  found->content = std::move(content);
}

}  // namespace

void BindInput(Binding& binding, Text name, const Value& value) {
  bind_name(binding.inputs, name, value.content);
}

void BindOutput(Binding& binding, Text name, const Value& value) {
  bind_name(binding.outputs, name, value.content);
}

void BindOutputToDevice(Binding& binding, Text name, const MemoryInfo& info) {
  require_cpu_memory(info);
  bind_name(binding.outputs, name, nullptr);
}

/// The names follow each other with nothing between them.
void GetBoundOutputNames(const Binding& binding, Allocator& allocator, char*& names,
                         size_t*& lengths, size_t& count) {
  std::string joined;
  Allocated<size_t> sizes = allocate<size_t>(allocator, binding.outputs.size());
  for (size_t i = 0; const Binding::Bound& output : binding.outputs) {
    joined += output.name;
    sizes[i++] = output.name.size();
  }
  names = sizes ? copy_text(joined, allocator).release() : nullptr;
  lengths = sizes.release();
  count = binding.outputs.size();
}

void GetBoundOutputValues(const Binding& binding, Allocator& allocator, Value**& values,
                          size_t& count) {
  std::vector<Owned<Value>> made;
  for (const Binding::Bound& output : binding.outputs) {
    require(output.content != nullptr, "no run has made output '{}' yet", output.name);
    made.push_back(std::make_unique<Value>(output.content));
  }
  values = allocate<Value*>(allocator, made.size()).release();
  count = 0;
  for (Owned<Value>& value : made) values[count++] = Object::give_to_caller(std::move(value));
}

void ClearBoundInputs(Binding& binding) { binding.inputs.clear(); }
void ClearBoundOutputs(Binding& binding) { binding.outputs.clear(); }

}  // namespace wrenlite::ort
