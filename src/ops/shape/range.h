#pragma once

#include "graph/operator.h"

namespace wrenlite::ops {

/// Inputs: start, limit and step, single values of one type. Gives start, start + step and so on,
/// as long as they are short of the limit.
struct Range {
  static constexpr std::string_view name = "Range";

  std::vector<Var> expand(const ExpandContext& context) const;
};

/// 0, 1, ..., count - 1 as int64, along the first of `rank` axes.
Var iota(Builder& builder, int64_t count, int rank = 1);

}  // namespace wrenlite::ops
