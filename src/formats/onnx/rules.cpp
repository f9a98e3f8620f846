#include "formats/onnx/rules.h"

namespace wrenlite::formats::onnx {

std::span<const RuleFamily> rule_families() {
  static const RuleFamily kFamilies[] = {
      {"Element-wise", "", elementwise_rules()},
      {"Shapes", "", shape_rules()},
      {"Layers", "", layer_rules()},
      {"Reductions", "", reduction_rules()},
      {"Images", "", image_rules()},
  };
  return kFamilies;
}

const Rule* find_rule(std::string_view domain, std::string_view op_type) {
  static const auto kIndex = [] {
    std::map<std::pair<std::string_view, std::string_view>, const Rule*> index;
    for (const RuleFamily& family : rule_families()) {
      for (const Rule& rule : family.rules) index[{family.domain, rule.op_type}] = &rule;
    }
    return index;
  }();
  const auto found = kIndex.find({domain, op_type});
  return found == kIndex.end() ? nullptr : found->second;
}

}  // namespace wrenlite::formats::onnx
