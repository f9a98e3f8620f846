#include "dnn/core/selection.h"
#include "formats/wren/archive.h"
#include "ops/operator_list.h"

namespace wrenlite::formats::wren {

/// A custom operator is stored as its name, and found again among those that are registered.
static void transfer(Archive& archive, std::shared_ptr<const ops::CustomDefinition>& definition) {
  std::string name = definition ? definition->name() : "";
  archive.text(name);
  if (!definition) definition = ops::find_custom_definition(name);
  require_supported(definition != nullptr, "the custom operator {} is not registered; {}", name,
                    ops::kCustomOperatorHint);
}

namespace {

struct StoredOperator {
  std::string_view name;
  /// Walks the attributes of `source`, or default ones if that is null, and returns the result.
  Operator (*transfer)(Archive& archive, const Operator* source);
};

template <class Op>
Operator transfer_operator(Archive& archive, const Operator* source) {
  const Op* given = source != nullptr ? source->as<Op>() : nullptr;
  require(source == nullptr || given != nullptr, "another operator has the same name");
  Op op = given != nullptr ? *given : Op{};
  transfer(archive, op);
  return op;
}

template <class... Ops>
const StoredOperator* find(std::string_view name, ops::OperatorList<Ops...>) {
  static constexpr StoredOperator kTable[] = {
      {Ops::name, is_selected("operator", Ops::name) ? &transfer_operator<Ops> : nullptr}...};
  for (const StoredOperator& entry : kTable) {
    if (entry.name != name) continue;
    if (entry.transfer == nullptr) fail_as_left_out("operator", name);
    return &entry;
  }
  return nullptr;
}

}  // namespace

void write_attributes(Archive& writer, const Operator& op) {
  const StoredOperator* entry = find(op.name(), ops::AllOperators());
  require(entry != nullptr, "it cannot be stored, because it is not in the operator list");
  entry->transfer(writer, &op);
}

Operator read_operator(Archive& reader, std::string_view name) {
  const StoredOperator* entry = find(name, ops::AllOperators());
  if (entry == nullptr) fail_as_newer("operator", name);
  return entry->transfer(reader, nullptr);
}

}  // namespace wrenlite::formats::wren
