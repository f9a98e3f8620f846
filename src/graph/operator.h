#pragma once

#include <concepts>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "dnn/core/kernel.h"
#include "graph/float_roles.h"
#include "graph/var.h"

namespace wrenlite {

class BindContext;
class ExpandContext;
class InferContext;
class LayoutContext;
class NodeOperands;
struct Graph;

using Subgraph = std::shared_ptr<const Graph>;

/// An operator that has a kernel.
/// - infer() refuses whatever a bad model can get wrong, and gives the outputs' types.
/// - layout(), which is optional, says what the kernel can do beyond dense row-major operands.
/// - bind() prepares the kernel, once per plan. An operator that is always a view has none.
template <class Op>
concept CoreOperator = requires(const Op& op, InferContext& context) {
  op.infer(context);
};

/// An operator that expand() replaces with others once its inputs' types are known. One that is
/// also a core operator returns no values to stay as it is.
template <class Op>
concept CompositeOperator = requires(const Op& op, const ExpandContext& context) {
  { op.expand(context) } -> std::same_as<std::vector<Var>>;
};

/// Any operator, as an immutable value. An operator is a plain struct of attributes with a static
/// `name` and the member functions above. It may also have:
/// - `enum Input`, which names its inputs for passes;
/// - `FloatRoles float_roles()`, so that passes may change the rounding of what it reads;
/// - `double operation_count(const NodeOperands&)`, for profiles;
/// - `static constexpr bool is_random = true`, so that it is never folded or moved out of a loop;
/// - `is_view` likewise, if it only ever shows input 0 in another shape or order;
/// - `has_integer_kernel` likewise, if a small build must keep those for it on any inputs;
/// - `is_branch` likewise, if it expands into one of its subgraphs, chosen by a value alone;
/// - `void for_each_subgraph(FunctionRef<void(Subgraph&)>)`, so that passes reach inside it.
class Operator {
 public:
  template <class Op>
  requires CoreOperator<Op> || CompositeOperator<Op> Operator(Op op)
      : model_(std::allocate_shared<Model<Op>>(PoolAllocator<char>(), std::move(op))) {}

  /// The attributes, or null if this is another operator.
  template <class Op>
  const Op* as() const {
    const auto* model = dynamic_cast<const Model<Op>*>(model_.get());
    return model != nullptr ? &model->op : nullptr;
  }

  std::string_view name() const { return model_->name; }
  const std::optional<FloatRoles>& float_roles() const { return model_->float_roles; }
  bool has_flow(Flow flow) const { return float_roles() && float_roles()->flow == flow; }
  /// Also true if a subgraph holds a random operator.
  bool is_random() const;
  bool has_subgraphs() const { return model_->has_subgraphs; }
  bool is_view() const { return model_->is_view; }
  bool is_branch() const { return model_->is_branch; }
  bool has_integer_kernel() const { return model_->has_integer_kernel; }
  /// The arithmetic of one call, as the definition has it. A multiply-add counts as two.
  double operation_count(const NodeOperands& operands) const {
    return model_->operation_count(operands);
  }
  /// Shared by this operator's copies, and by nothing else.
  std::shared_ptr<const void> identity() const { return model_; }
  /// False unless both are sure to have the same attributes. Those with floats or padding among
  /// them can be compared only if they declare an operator==.
  bool is_same_as(const Operator& other) const { return model_->is_same_as(other); }

  std::vector<Var> expand(const ExpandContext& context) const { return model_->expand(context); }
  void infer(InferContext& context) const { model_->infer(context); }
  void layout(LayoutContext& context) const { model_->layout(context); }
  dnn::Kernel bind(const BindContext& context) const { return model_->bind(context); }

  void rewrite_subgraphs(FunctionRef<void(Subgraph&)> rewrite) {
    if (auto rewritten = model_->with_subgraphs(rewrite)) model_ = std::move(rewritten);
  }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual double operation_count(const NodeOperands&) const = 0;
    virtual bool is_same_as(const Operator&) const = 0;
    virtual std::vector<Var> expand(const ExpandContext&) const = 0;
    virtual void infer(InferContext&) const = 0;
    virtual void layout(LayoutContext&) const = 0;
    virtual dnn::Kernel bind(const BindContext&) const = 0;
    virtual std::shared_ptr<const Interface> with_subgraphs(FunctionRef<void(Subgraph&)>) const = 0;

    std::string_view name;
    std::optional<FloatRoles> float_roles;
    bool is_random = false;
    bool has_subgraphs = false;
    bool is_view = false;
    bool is_branch = false;
    bool has_integer_kernel = false;
  };

  template <class Op>
  struct Model final : Interface {
    explicit Model(Op attributes) : op(std::move(attributes)) {
      name = Op::name;
      if constexpr (requires { op.float_roles(); }) float_roles = op.float_roles();
      is_random = requires { requires Op::is_random; };
      has_subgraphs = requires { &Op::for_each_subgraph; };
      is_view = requires { requires Op::is_view; };
      is_branch = requires { requires Op::is_branch; };
      has_integer_kernel = requires { requires Op::has_integer_kernel; };
    }

    double operation_count(const NodeOperands& operands) const override {
      if constexpr (requires { op.operation_count(operands); }) return op.operation_count(operands);
      return 0;
    }

    bool is_same_as(const Operator& other) const override {
      if (other.model_.get() == this) return true;
      if constexpr (std::is_empty_v<Op>) {
        return other.as<Op>() != nullptr;
      } else if constexpr (std::has_unique_object_representations_v<Op>) {
        return other.as<Op>() != nullptr && std::memcmp(other.as<Op>(), &op, sizeof op) == 0;
      } else if constexpr (std::equality_comparable<Op>) {
        return other.as<Op>() != nullptr && *other.as<Op>() == op;
      }
      return false;
    }

    std::vector<Var> expand(const ExpandContext& context) const override {
      if constexpr (CompositeOperator<Op>) return op.expand(context);
      return {};
    }

    void infer(InferContext& context) const override {
      if constexpr (CoreOperator<Op>) op.infer(context);
    }

    void layout(LayoutContext& context) const override {
      if constexpr (requires { op.layout(context); }) op.layout(context);
    }

    dnn::Kernel bind(const BindContext& context) const override {
      if constexpr (requires { op.bind(context); }) return op.bind(context);
      fail("{} has no kernel", Op::name);
    }

    std::shared_ptr<const Interface> with_subgraphs(
        FunctionRef<void(Subgraph&)> rewrite) const override {
      if constexpr (requires(Op copy) { copy.for_each_subgraph(rewrite); }) {
        auto copy = std::allocate_shared<Model>(PoolAllocator<char>(), op);
        copy->op.for_each_subgraph(rewrite);
        return copy;
      }
      return nullptr;
    }

    Op op;
  };

  std::shared_ptr<const Interface> model_;
};

}  // namespace wrenlite
