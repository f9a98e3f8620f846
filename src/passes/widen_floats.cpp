// Makes a model of float16 or bfloat16 compute in float32 throughout, so that every other pass and
// the tuned kernels apply to it. Its inputs and outputs keep their types.
//
// Results go from operator to operator unrounded, except where Exactness finds that the model could
// tell. Such a value is rounded for all of its readers. A cast to 16 bits rounds too, unless it
// only ends a stretch that the model itself ran in float32.

#include <map>
#include <numbers>
#include <utility>

#include "dnn/reference/kernels.h"
#include "ops/elementwise/elementwise.h"
#include "ops/shape/reshape.h"
#include "passes/exactness.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

bool is_narrow(std::optional<DType> dtype) { return dtype == DType::f16 || dtype == DType::bf16; }

/// The factors of GELU and hard swish. Those are recognised only if these are written in full.
constexpr float kKnownFactors[] = {std::numbers::sqrt2_v<float>, std::numbers::sqrt2_v<float> / 2,
                                   0.7978845608F, 0.044715F, 1.0F / 6};

Tensor converted(const Tensor& tensor, DType to) {
  Tensor result({to, tensor.shape()});
  dnn::copy_elements(Layout::dense(tensor.type()), tensor.data(), Layout::dense(result.type()),
                     result.data());
  return result;
}

/// By the elements' address. Each entry holds its source, so that the address is not used again.
using WideConstants = std::map<const void*, std::pair<Tensor, Tensor>>;

/// Subgraphs share constants with each other, and go on doing so.
Tensor widened(const Tensor& narrow, WideConstants& constants) {
  auto& [source, wide] = constants[narrow.data()];
  if (!source || source.type() != narrow.type()) {
    source = narrow;
    wide = converted(narrow, DType::f32);
  }
  return wide;
}

class Widener {
 public:
  Widener(Graph& graph, WideConstants& constants)
      : graph_(graph), constants_(constants), facts_(graph.values.size()) {
    const Exactness exactness(graph);
    for (ValueId id = 0; id < facts_.size(); ++id) {
      facts_[id].own = id;
      const Scrutiny scrutiny = exactness.scrutiny(id);
      facts_[id].is_rounded = scrutiny == Scrutiny::last_bit ||
                              (scrutiny == Scrutiny::cancellation && exactness.must_be_exact(id));
      if (const Tensor constant = graph.constant(id)) facts_[id].dtype = constant.dtype();
    }
    for (const Port& port : graph.inputs) facts_[port.value].dtype = port.declared.dtype;
    for (const Node& node : graph.nodes) {
      const auto* cast = node.op.as<ops::Cast>();
      if (node.input(0) != kNoValue &&
          ((cast && !is_narrow(cast->to)) || node.op.as<ops::CastLike>()))
        facts_[node.inputs[0]].is_cast_again = true;
    }
  }

  void run() {
    for (Node& node : std::exchange(graph_.nodes, {})) {
      node_name_ = node.name;
      node.op.rewrite_subgraphs([&](Subgraph& subgraph) {
        Graph copy = *subgraph;
        Widener(copy, constants_).run();
        subgraph = std::make_shared<const Graph>(std::move(copy));
      });
      if (!rewrite_cast(node)) rewrite(std::move(node));
    }
    for (Port& port : graph_.outputs) port.value = own(port.value);
  }

 private:
  /// About a value of the original graph.
  struct Facts {
    /// Its type there, where that is known.
    std::optional<DType> dtype;
    /// The values that hold it in that type, and in float32. Either is made when it is needed.
    ValueId own = kNoValue;
    ValueId wide = kNoValue;
    /// `wide` after rounding.
    ValueId exact = kNoValue;
    /// Whether it was computed from 16-bit floats.
    bool follows_narrow = false;
    bool is_cast_again = false;
    /// Whether its readers get `exact`.
    bool is_rounded = false;
  };

  ValueId add_cast(ValueId value, DType to) {
    const ValueId result = graph_.add_value({});
    graph_.nodes.push_back({ops::Cast{to}, {value}, {result}, node_name_});
    return result;
  }

  bool is_narrow_value(ValueId id) const { return id != kNoValue && is_narrow(facts_[id].dtype); }

  ValueId own(ValueId id) {
    if (id == kNoValue) return id;
    Facts& facts = facts_[id];
    if (facts.own == kNoValue) facts.own = add_cast(facts.wide, facts.dtype.value_or(DType::f32));
    return facts.own;
  }

  ValueId exact(ValueId id) {
    Facts& facts = facts_[id];
    if (facts.exact != kNoValue) return facts.exact;
    if (!is_narrow(facts.dtype) || !graph_.constant(id))
      return facts.exact = add_cast(own(id), DType::f32);
    facts.exact = graph_.add_constant(widened(graph_.constant(id), constants_));
    graph_.values[facts.exact].name = graph_.values[id].name;
    return facts.exact;
  }

  ValueId wide(ValueId id) {
    const Facts& facts = facts_[id];
    return facts.wide == kNoValue || (facts.is_rounded && is_narrow(facts.dtype)) ? exact(id)
                                                                                  : facts.wide;
  }

  /// As wide(), but a constant that is a known factor, rounded, becomes that factor.
  ValueId wide_factor(ValueId id) {
    const Tensor constant = graph_.constant(id);
    if (!constant || constant.size() != 1) return wide(id);
    for (const float factor : kKnownFactors) {
      const float rounded =
          constant.dtype() == DType::f16 ? float{Half(factor)} : float{BFloat16(factor)};
      if (constant.to_double() == rounded)
        return graph_.add_constant(Tensor::scalar(factor).reshaped(constant.shape()));
    }
    return wide(id);
  }

  /// Returns false if the node is no cast, or one that has nothing to do with 16-bit floats.
  bool rewrite_cast(Node& node) {
    const auto* cast = node.op.as<ops::Cast>();
    const size_t arity = cast != nullptr ? 1 : 2;
    if ((!cast && !node.op.as<ops::CastLike>()) || node.inputs.size() != arity ||
        node.outputs.size() != 1 || node.inputs[0] == kNoValue || node.inputs.back() == kNoValue) {
      return false;
    }
    const ValueId x = node.inputs[0];
    const std::optional<DType> to = cast != nullptr ? cast->to : facts_[node.inputs[1]].dtype;
    Facts& result = facts_[node.outputs[0]];
    result.dtype = to;
    if (!to || (!is_narrow(to) && !is_narrow_value(x))) return false;

    const Facts& source = facts_[x];
    result.follows_narrow = is_narrow(source.dtype) || source.follows_narrow;
    const bool only_widens = is_narrow(source.dtype) && (to == DType::f32 || to == source.dtype);
    const bool ends_wide_stretch =
        is_narrow(to) && !is_narrow(source.dtype) && source.follows_narrow && !result.is_cast_again;
    if (only_widens || ends_wide_stretch) {
      result.wide = source.dtype == DType::f32 ? own(x) : wide(x);
      result.own = to == DType::f32 ? result.wide : kNoValue;
    } else if (const Tensor constant = graph_.constant(x)) {
      Value& value = graph_.values[node.outputs[0]];
      value.constant = converted(constant, *to);
      value.type = value.constant.type();
    } else {
      graph_.nodes.push_back({ops::Cast{*to}, {own(x)}, node.outputs, node.name});
    }
    return true;
  }

  /// The type that the node works in, if that is known from any input that has it.
  std::optional<DType> working_type(const Node& node, const FloatRoles& roles) const {
    std::optional<DType> found;
    for (size_t i = 0; i < node.inputs.size() && !found; ++i) {
      if (FloatRoles::has(roles.inputs, i) && node.inputs[i] != kNoValue)
        found = facts_[node.inputs[i]].dtype;
    }
    return found;
  }

  /// False if the inputs that must agree do not, which is for inference to report.
  bool types_agree(const Node& node, const FloatRoles& roles, std::optional<DType> dtype) const {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const ValueId id = node.inputs[i];
      if (FloatRoles::has(roles.inputs, i) && id != kNoValue && facts_[id].dtype &&
          facts_[id].dtype != dtype) {
        return false;
      }
    }
    return true;
  }

  void rewrite(Node node) {
    bool follows_narrow = false;
    for (const ValueId id : node.inputs)
      follows_narrow |= is_narrow_value(id) || (id != kNoValue && facts_[id].follows_narrow);
    const std::optional<FloatRoles> roles = node.op.float_roles();
    std::optional<DType> dtype = roles ? working_type(node, *roles) : std::nullopt;
    if (roles && !types_agree(node, *roles, dtype)) dtype.reset();
    // A look-up in a table of 16-bit floats leaves the table as small as it is.
    const bool reads_little =
        roles && (roles->flow == Flow::looks_up || roles->flow == Flow::measures);
    const bool widens =
        roles && is_narrow(dtype) && !(reads_little && facts_[node.inputs[0]].wide == kNoValue);

    for (size_t i = 0; i < node.outputs.size(); ++i) {
      Facts& facts = facts_[node.outputs[i]];
      const bool has_type = roles && FloatRoles::has(roles->outputs, i);
      facts.follows_narrow = follows_narrow && !node.op.as<ops::ShapeOf>();
      if (has_type) facts.dtype = dtype;
      if (has_type && widens) facts.wide = std::exchange(facts.own, kNoValue);
    }
    if (widens) {
      widen_inputs(node, *roles);
    } else {
      for (ValueId& id : node.inputs) id = own(id);
    }
    graph_.nodes.push_back(std::move(node));
  }

  void widen_inputs(Node& node, const FloatRoles& roles) {
    const auto* binary = node.op.as<ops::Binary>();
    const bool is_rounded = !node.outputs.empty() && facts_[node.outputs[0]].is_rounded;
    const bool takes_factors = binary && !is_rounded &&
                               (binary->function == dnn::BinaryFunction::mul ||
                                binary->function == dnn::BinaryFunction::div);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      ValueId& id = node.inputs[i];
      if (id == kNoValue) continue;
      if (!FloatRoles::has(roles.inputs, i) && !is_narrow_value(id)) {
        id = own(id);
      } else {
        id = takes_factors ? wide_factor(id) : wide(id);
      }
    }
  }

  Graph& graph_;
  WideConstants& constants_;
  std::vector<Facts> facts_;
  std::string node_name_;
};

}  // namespace

void widen_floats(Graph& graph) {
  WideConstants constants;
  Widener(graph, constants).run();
}

}  // namespace wrenlite::passes
