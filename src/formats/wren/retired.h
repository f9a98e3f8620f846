#pragma once

#include "formats/wren/archive.h"

namespace wrenlite::formats::wren {

/// What a stored node is in today's operators.
struct CurrentOperator {
  Operator op;
  /// Constants that follow the stored inputs, for attributes that have become inputs.
  std::vector<Tensor> added_inputs;
};

/// As read_operator(), but `name` may also be that of an operator that was renamed or removed.
CurrentOperator read_current_operator(Archive& reader, std::string_view name);

}  // namespace wrenlite::formats::wren
