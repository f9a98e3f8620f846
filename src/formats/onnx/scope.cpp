#include "formats/onnx/scope.h"

#include <algorithm>

#include "dnn/core/arithmetic.h"
#include "dnn/core/budget.h"
#include "formats/onnx/node_order.h"
#include "formats/onnx/rules.h"
#include "formats/onnx/tensors.h"
#include "ops/quantized/weight_only.h"

namespace wrenlite::formats::onnx {

const proto::Attribute* resolve(const proto::Attribute& attribute, const Environment& environment) {
  if (attribute.reference.empty()) return &attribute;
  const auto found = environment.arguments.find(attribute.reference);
  return found == environment.arguments.end() ? nullptr : found->second;
}

void Scope::define(std::string_view name, const Operand& operand) {
  if (name.empty()) return;
  require(operands_.emplace(name, operand).second, "'{}' is defined twice", name);
  builder_.name_value(operand.tensor, std::string(name));
}

Operand Scope::constant(const proto::Tensor& stored) {
  if (stored.data_type != proto::kStringType)
    return builder_.constant(load_tensor(stored, environment_.options));
  const Tensor codes = environment_.texts->encode(stored.texts());
  const TensorType type{DType::i64, Shape(stored.dims)};
  require(type.bytes() == codes.type().bytes(), "tensor '{}' holds {} strings, but its shape is {}",
          stored.name, codes.size(), type.shape);
  return {builder_.constant(codes.reshaped(type.shape)), Texts::listed};
}

Operand Scope::constant(const proto::Names& texts) {
  return {builder_.constant(environment_.texts->encode(texts)), Texts::listed};
}

Operand Scope::find(std::string_view name) {
  if (name.empty()) return {};
  if (const auto found = operands_.find(name); found != operands_.end()) return found->second;
  if (const auto stored = initializers_.find(name); stored != initializers_.end()) {
    define(name, constant(*stored->second));
    return operands_[name];
  }
  require(outer_ != nullptr, "'{}' is read before anything defines it", name);
  Operand operand = outer_->find(name);
  operand.tensor = capture(operand.tensor);
  operand.shapes = capture(operand.shapes);
  return operand;
}

Var Scope::find_four_bit(std::string_view name) {
  constexpr int64_t kUint8 = 2;
  constexpr int64_t kUint4 = 21;
  constexpr int64_t kInt4 = 22;
  Scope* owner = this;
  while (owner && !owner->operands_.contains(name) && !owner->initializers_.contains(name))
    owner = owner->outer_;
  if (owner == nullptr || owner->operands_.contains(name)) return {};
  const proto::Tensor& stored = *owner->initializers_[name];
  if (stored.data_type != kUint4 && stored.data_type != kInt4) return {};

  const TensorType type{DType::u8, Shape(stored.dims)};
  Tensor& bytes = owner->four_bit_bytes_[name];
  if (!bytes) {
    proto::Tensor pairs = stored;
    pairs.data_type = kUint8;
    pairs.dims = {ceil_div(type.bytes(), 2)};
    bytes = load_tensor(pairs, environment_.options);
  }
  return builder_.add(ops::UnpackBits{4, stored.data_type == kInt4, type.shape},
                      {builder_.constant(bytes)});
}

Var Scope::capture(Var outer) {
  if (!outer) return {};
  Var& inner = captures_[outer.id()];
  if (!inner && outer.constant()) inner = builder_.constant(outer.constant());
  if (!inner) {
    inner = builder_.input(outer.builder().graph().values[outer.id()].name);
    captured_.push_back(outer);
  }
  return inner;
}

std::vector<Operand> Scope::lower(const proto::Graph& graph) {
  for (const proto::Tensor& tensor : graph.initializers) initializers_[tensor.name] = &tensor;
  for (const proto::Node* node : in_running_order(graph)) lower(*node);
  std::vector<Operand> outputs;
  outputs.reserve(graph.outputs.size());
  for (const proto::ValueInfo& output : graph.outputs) {
    outputs.push_back(find(output.name));
    require_supported(outer_ == nullptr || !(outputs.back().holds_texts() || outputs.back().keys),
                      "strings and maps cannot leave a subgraph");
  }
  return outputs;
}

void Scope::lower(const proto::Node& node) {
  checkpoint();
  const std::string_view name =
      node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
  const auto context = [&] { return fmt::format("{} '{}'", node.op_type, name); };
  with_context(context, [&] {
    builder_.name_nodes(std::string(name));
    const proto::Function* function = environment_.model.function_for(node);
    const std::vector<Operand> results =
        function != nullptr ? call(*function, node) : NodeReader(*this, node).lower();
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i].empty()) continue;
      require_supported(i < results.size(), "output {} ('{}') is not supported", i,
                        node.outputs[i]);
      define(node.outputs[i], results[i]);
    }
  });
}

std::vector<Operand> Scope::call(const proto::Function& function, const proto::Node& node) {
  Environment environment{environment_.model, environment_.options, function.opsets,
                          environment_.texts};
  for (const proto::Attribute& given : function.defaults)
    environment.arguments[given.name] = &given;
  for (const proto::Attribute& given : node.attributes) {
    const proto::Names& declared = function.attributes;
    require(environment.arguments.contains(given.name) ||
                std::binary_search(declared.begin(), declared.end(), given.name),
            "the function has no attribute '{}'", given.name);
    if (const auto* value = resolve(given, environment_)) environment.arguments[given.name] = value;
  }
  for (const auto& [name, value] : environment.arguments) {
    require_supported(!value->graph,
                      "attribute '{}' passes a graph to a function, which is not supported", name);
  }

  require(node.inputs.size() <= function.inputs.size(), "the function has {} inputs, not {}",
          function.inputs.size(), node.inputs.size());
  Scope body(environment, builder_);
  for (size_t i = 0; i < function.inputs.size(); ++i) {
    body.define(function.inputs[i], i < node.inputs.size() ? find(node.inputs[i]) : Operand());
  }
  for (const proto::Node& inner : function.nodes) body.lower(inner);
  std::vector<Operand> outputs;
  outputs.reserve(function.outputs.size());
  for (const std::string_view name : function.outputs) outputs.push_back(body.find(name));
  return outputs;
}

}  // namespace wrenlite::formats::onnx
