#include "formats/onnx/rules.h"

namespace wrenlite::formats::onnx {

std::span<const RuleFamily> rule_families() {
  static const RuleFamily kFamilies[] = {
      {"Element-wise", "", elementwise_rules()},
      {"Shapes", "", shape_rules()},
      {"Indexing", "", indexing_rules()},
      {"Reductions", "", reduction_rules()},
      {"Layers", "", layer_rules()},
      {"Normalisation", "", normalization_rules()},
      {"Recurrent layers", "", recurrent_rules()},
      {"Transformers", "", transformer_rules()},
      {"Images", "", image_rules()},
      {"Signals", "", signal_rules()},
      {"Generators", "", generator_rules()},
      {"Losses", "", loss_rules()},
      {"Quantisation", "", quantized_rules()},
      {"Control flow", "", control_flow_rules()},
      {"Sequences and optionals", "", sequence_rules()},
      {"Experimental", "", experimental_rules()},
      {"Features and labels", "ai.onnx.ml", ml_feature_rules()},
      {"Linear models and SVMs", "ai.onnx.ml", ml_linear_rules()},
      {"Trees", "ai.onnx.ml", ml_tree_rules()},
      {"Fused", "com.microsoft", microsoft_fused_rules()},
      {"Attention", "com.microsoft", microsoft_attention_rules()},
      {"Quantised", "com.microsoft", microsoft_quantized_rules()},
      {"Recurrent layers", "com.microsoft", microsoft_recurrent_rules()},
      {"Quantised weights", "com.microsoft", microsoft_weight_only_rules()},
  };
  return kFamilies;
}

const Rule* find_rule(std::string_view domain, std::string_view op_type) {
  static const auto* const kIndex = new auto([] {
    std::map<std::pair<std::string_view, std::string_view>, const Rule*> index;
    for (const RuleFamily& family : rule_families()) {
      for (const Rule& rule : family.rules) index[{family.domain, rule.name}] = &rule;
    }
    return index;
  }());
  const auto found = kIndex->find({domain, op_type});
  return found == kIndex->end() ? nullptr : found->second;
}

}  // namespace wrenlite::formats::onnx
