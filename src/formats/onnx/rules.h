#pragma once

#include <span>

#include "formats/onnx/node_reader.h"

namespace wrenlite::formats::onnx {

/// A newer one could change what an operator means.
inline constexpr int64_t kNewestOpset = 29;

/// How one ONNX operator is lowered to ours.
struct Rule {
  const char* name;
  void (*lower)(NodeReader& node);
  /// Set where older versions mean something else without an attribute that tells them apart.
  int oldest_opset = 1;
};

using Rules = std::span<const Rule>;

/// The rules of one file in rules/.
struct RuleFamily {
  std::string_view title;
  std::string_view domain;
  Rules rules;
};

std::span<const RuleFamily> rule_families();

/// Null if the operator is not supported.
const Rule* find_rule(std::string_view domain, std::string_view op_type);

Rules elementwise_rules();
Rules shape_rules();
Rules layer_rules();
Rules reduction_rules();
Rules normalization_rules();
Rules indexing_rules();
Rules generator_rules();
Rules image_rules();
Rules recurrent_rules();
Rules transformer_rules();
Rules signal_rules();
Rules loss_rules();
Rules quantized_rules();
Rules control_flow_rules();
Rules sequence_rules();
Rules experimental_rules();
Rules ml_feature_rules();
Rules ml_linear_rules();
Rules ml_tree_rules();
Rules microsoft_fused_rules();
Rules microsoft_attention_rules();
Rules microsoft_quantized_rules();
Rules microsoft_recurrent_rules();
Rules microsoft_weight_only_rules();

}  // namespace wrenlite::formats::onnx
