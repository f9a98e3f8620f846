#pragma once

#include <span>

#include "formats/onnx/node_reader.h"

namespace wrenlite::formats::onnx {

/// How one ONNX operator is lowered to ours.
struct Rule {
  const char* op_type;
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
Rules image_rules();

}  // namespace wrenlite::formats::onnx
