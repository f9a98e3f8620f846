// Nodes of the operators that an application has registered.

#include "dnn/core/selection.h"
#include "formats/onnx/node_reader.h"
#include "ops/custom/custom.h"

namespace wrenlite::formats::onnx {
namespace {

ops::Custom::Attribute custom_attribute(NodeReader& n, std::string_view name, int64_t type) {
  using Kind = ops::Custom::Attribute::Kind;
  using Type = proto::Attribute::Type;
  const auto numbers = [&](Kind kind, const Tensor& tensor) {
    return ops::Custom::Attribute{std::string(name), kind, tensor};
  };
  const auto list = [](const auto& values) { return Tensor::of({std::ssize(values)}, values); };
  const auto texts = [&](Kind kind, const proto::Names& all) {
    return ops::Custom::Attribute{std::string(name), kind, {}, {all.begin(), all.end()}};
  };
  switch (static_cast<Type>(type)) {
    case Type::real: return numbers(Kind::real, Tensor::scalar(n.real(name)));
    case Type::integer: return numbers(Kind::integer, Tensor::scalar(n.integer(name)));
    case Type::tensor: return numbers(Kind::tensor, n.tensor(name));
    case Type::reals: return numbers(Kind::reals, list(n.reals(name)));
    case Type::integers: return numbers(Kind::integers, list(n.integers(name)));
    case Type::text: return texts(Kind::text, {n.text(name)});
    case Type::texts: return texts(Kind::texts, n.texts(name));
    default: break;
  }
  fail_unsupported("attribute '{}' is no number, text or tensor, which a custom operator needs",
                   name);
}

}  // namespace

std::string full_name(const proto::Node& node) {
  return fmt::format("{}{}{}", node.domain, node.domain.empty() ? "" : ".", node.op_type);
}

bool NodeReader::lower_as_custom() {
  if constexpr (!is_selected("operator", "Custom")) return false;
  ops::Custom op{ops::find_custom_definition(full_name(node_)), opset_};
  if (!op.definition) return false;
  for (const Given& given : attributes_)
    op.attributes.push_back(custom_attribute(*this, given.name, given.value->type));
  for (const Var output : builder().add(op, inputs(), output_count())) gives(output);
  return true;
}

}  // namespace wrenlite::formats::onnx
