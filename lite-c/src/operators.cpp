// Custom operators: the application's callbacks as a definition that graphs can hold.

#include <algorithm>
#include <cstring>
#include <exception>
#include <memory>

#include "dnn/core/selection.h"
#include "graph/bind_context.h"
#include "graph/infer_context.h"
#include "lite-c/src/arguments.h"
#include "lite-c/src/guard.h"
#include "lite/src/layout.h"
#include "ops/custom/custom.h"

using namespace wrenlite;
using namespace wrenlite::c;

namespace {

using Arrays = PooledVector<WrenliteArray>;

constexpr WrenliteArray kNoArray = {.rank = -1};

WrenliteArray array_for_c(const TensorType& type, void* data = nullptr) {
  WrenliteArray array = {data, to_lite(type.dtype), type.shape.rank()};
  std::copy(type.shape.begin(), type.shape.end(), array.shape);
  return array;
}

static_assert(WRENLITE_ATTRIBUTE_STRINGS == static_cast<int>(ops::Custom::Attribute::Kind::texts));

/// A node's attributes as callbacks see them. They point into the node.
class AttributesForC {
 public:
  explicit AttributesForC(const ops::Custom& node) {
    for (const ops::Custom::Attribute& attribute : node.attributes) {
      for (const std::string& text : attribute.texts) texts_.push_back({text.c_str(), text.size()});
    }
    const WrenliteText* next = texts_.data();
    for (const auto& [name, kind, numbers, texts] : node.attributes) {
      list.push_back({name.c_str(), static_cast<WrenliteAttributeKind>(kind),
                      numbers ? array_for_c(numbers->type(), numbers->data()) : kNoArray, next,
                      texts.size()});
      next += texts.size();
    }
  }
  AttributesForC(AttributesForC&&) = default;

  PooledVector<WrenliteAttribute> list;

 private:
  PooledVector<WrenliteText> texts_;
};

/// What a callback is given, followed by what the functions that it calls need.
struct OperatorCall : WrenliteOperatorCall {
  OperatorCall(const ops::Custom& node, const AttributesForC& attributes, void* user_data,
               std::span<const WrenliteArray> inputs, std::span<WrenliteArray> outputs)
      : WrenliteOperatorCall{
            user_data,     node.version,  attributes.list.data(), attributes.list.size(),
            inputs.data(), inputs.size(), outputs.data(),         outputs.size()} {}

  static OperatorCall& of(WrenliteOperatorCall* call) {
    return *static_cast<OperatorCall*>(not_null(call, "the call"));
  }

  void make(WrenliteOperatorCallback callback, std::string_view which) {
    int status = 0;
    try {
      status = callback(this);
    } catch (const std::exception& error) {
      // As an Error, which gains the node's name.
      fail("{}", error.what());
    }
    if (failure) std::rethrow_exception(failure);
    require(status == 0, "its {} callback returned {}", which, status);
  }

  /// The first cause.
  std::exception_ptr failure;
  // Only while it computes.
  const dnn::Frame* frame = nullptr;
  const WrenliteArray* inferred = nullptr;
};

/// As guard(), and a failure is also the call's.
template <class Body>
int guard_call(WrenliteOperatorCall* given, const Body& body) {
  return guard([&] {
    OperatorCall& call = OperatorCall::of(given);
    try {
      body(call);
    } catch (...) {
      if (!call.failure) call.failure = std::current_exception();
      throw;
    }
  });
}

TensorType type_of_output(const WrenliteOperatorCall& call, size_t index) {
  return with_context([&] { return fmt::format("output {}", index); },
                      [&] {
                        const TensorType type = view_or_zeros(call.outputs[index]).type;
                        type.bytes();
                        return type;
                      });
}

class CallbackDefinition final : public ops::CustomDefinition {
 public:
  explicit CallbackDefinition(const WrenliteOperator& given)
      : CustomDefinition(given.name), callbacks_(given) {}
  CallbackDefinition(const CallbackDefinition&) = delete;
  CallbackDefinition& operator=(const CallbackDefinition&) = delete;
  ~CallbackDefinition() override {
    if (callbacks_.release != nullptr && owns_user_data) callbacks_.release(callbacks_.user_data);
  }

  void infer(const ops::Custom& node, InferContext& context) const override {
    Arrays inputs(context.input_count(), kNoArray);
    Arrays outputs(context.output_count(), kNoArray);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!context.has_input(i)) continue;
      const bool is_read = i < 32 && (callbacks_.shape_inputs >> i & 1) != 0;
      inputs[i] = array_for_c(context.input(i), is_read ? context.value(i).data() : nullptr);
    }
    const AttributesForC attributes(node);
    OperatorCall call(node, attributes, callbacks_.user_data, inputs, outputs);
    if (callbacks_.infer != nullptr) call.make(callbacks_.infer, "infer");
    for (size_t i = 0; i < outputs.size(); ++i) {
      outputs[i].rank == -1 ? context.set_dynamic_output(i)
                            : context.set_output(i, type_of_output(call, i));
    }
  }

  dnn::Kernel bind(const ops::Custom& node, const BindContext& context) const override {
    const size_t input_count = context.input_count();
    Arrays operands(input_count + context.output_count(), kNoArray);
    for (size_t i = 0; i < input_count; ++i) {
      if (context.has_input(i)) operands[i] = array_for_c(context.input(i));
    }
    for (size_t i = 0; i < context.output_count(); ++i) {
      if (!context.is_dynamic_output(i)) operands[input_count + i] = array_for_c(context.output(i));
    }
    const int64_t scratch_bytes = std::ssize(operands) * int64_t{sizeof(WrenliteArray)};
    auto run = [this, &node, input_count, attributes = AttributesForC(node),
                operands = std::move(operands)](const dnn::Frame& frame) {
      // A copy, since the callback writes to it.
      const std::span arrays(reinterpret_cast<WrenliteArray*>(frame.scratch), operands.size());
      std::uninitialized_copy(operands.begin(), operands.end(), arrays.begin());
      for (size_t i = 0; i < input_count; ++i) arrays[i].data = const_cast<void*>(frame.inputs[i]);
      const std::span outputs = arrays.subspan(input_count);
      OperatorCall call(node, attributes, callbacks_.user_data, arrays.first(input_count), outputs);
      call.frame = &frame;
      call.inferred = operands.data() + input_count;
      call.make(callbacks_.compute, "compute");
      for (size_t i = 0; i < outputs.size(); ++i)
        require(outputs[i].data != nullptr, "its compute callback did not open output {}", i);
    };
    return {std::move(run), "custom", scratch_bytes};
  }

  /// False until the registration has succeeded.
  bool owns_user_data = false;

 private:
  WrenliteOperator callbacks_;
};

}  // namespace

int wrenlite_register_operator(const WrenliteOperator* definition) {
  return guard([&] {
    require_selected<"operator", "Custom">();
    not_null(not_null(definition, "the operator")->name, "the operator's name");
    not_null(definition->compute, "the compute callback");
    const auto registered = std::make_shared<CallbackDefinition>(*definition);
    ops::set_custom_definition(registered->name(), registered);
    registered->owns_user_data = true;
  });
}

int wrenlite_unregister_operator(const char* name) {
  return guard([&] {
    require_selected<"operator", "Custom">();
    require(ops::find_custom_definition(not_null(name, "the operator's name")) != nullptr,
            "no operator named '{}' is registered", name);
    ops::set_custom_definition(name, nullptr);
  });
}

int wrenlite_open_output(WrenliteOperatorCall* call, size_t index) {
  return guard_call(call, [&](OperatorCall& own) {
    require_selected<"operator", "Custom">();
    require(own.frame != nullptr, "only the compute callback can open outputs");
    require(index < own.output_count, "there is no output {}: the node has {}", index,
            own.output_count);
    const TensorType type = type_of_output(own, index);
    void* memory = own.frame->outputs[index];
    if (own.inferred[index].rank == -1) {
      Tensor& output = own.frame->dynamic_out(index);
      output.reset(type);
      memory = output.data();
    } else {
      const TensorType inferred = view_or_zeros(own.inferred[index]).type;
      require(type == inferred, "output {} is {}, but the infer callback gave {}", index, type,
              inferred);
    }
    // A plan gives no memory to an empty value.
    own.outputs[index].data = memory != nullptr ? memory : own.frame->scratch;
  });
}

int wrenlite_fail_operator(WrenliteOperatorCall* call, const char* message) {
  return guard_call(call, [&](OperatorCall&) {
    require_selected<"operator", "Custom">();
    fail("{}", not_null(message, "the message"));
  });
}
