#include "ops/custom/custom.h"

#include <map>
#include <mutex>

#include "dnn/core/process.h"
#include "dnn/core/selection.h"

namespace wrenlite::ops {
namespace {

struct CustomDefinitions {
  platform::ProcessMutex mutex;
  std::map<std::string, std::shared_ptr<const CustomDefinition>> by_name;
};

CustomDefinitions& custom_definitions() {
  static auto* const instance = new CustomDefinitions;
  return *instance;
}

bool matches_its_kind(const Custom::Attribute& attribute) {
  using enum Custom::Attribute::Kind;
  const auto holds = [&](DType dtype, int rank) {
    return attribute.numbers && attribute.numbers->dtype() == dtype &&
           attribute.numbers->shape().rank() == rank;
  };
  switch (attribute.kind) {
    case real: return holds(DType::f32, 0);
    case reals: return holds(DType::f32, 1);
    case integer: return holds(DType::i64, 0);
    case integers: return holds(DType::i64, 1);
    case tensor: return attribute.numbers.has_value();
    case text: return attribute.texts.size() == 1;
    case texts: break;
  }
  return true;
}

}  // namespace

void Custom::infer(InferContext& context) const {
  // Callbacks trust the kinds, and a damaged file can hold anything.
  for (const Attribute& attribute : attributes)
    require(matches_its_kind(attribute), "attribute '{}' is not of its kind", attribute.name);
  definition->infer(*this, context);
}

void set_custom_definition(const std::string& name,
                           std::shared_ptr<const CustomDefinition> definition) {
  require_selected<"operator", "Custom">();
  CustomDefinitions& all = custom_definitions();
  // The old one is released without the lock, because that calls the application.
  const std::lock_guard lock(all.mutex);
  all.by_name[name].swap(definition);
}

std::shared_ptr<const CustomDefinition> find_custom_definition(const std::string& name) {
  if constexpr (!is_selected("operator", "Custom")) return nullptr;
  CustomDefinitions& all = custom_definitions();
  const std::lock_guard lock(all.mutex);
  const auto found = all.by_name.find(name);
  return found != all.by_name.end() ? found->second : nullptr;
}

}  // namespace wrenlite::ops
