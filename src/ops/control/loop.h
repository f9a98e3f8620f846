#pragma once

#include <optional>

#include "graph/operator.h"

namespace wrenlite::ops {

/// What a loop makes of a value that its body gives in each pass.
enum class Record : uint8_t {
  last,  ///< the last pass's; an error if there was none
  all,   ///< all of them, stacked on a new first axis
  sum,   ///< their sum
};

/// Runs `body` while there have been fewer passes than the limit and the condition holds. Without
/// a limit or a first condition it is a do-while loop. ops/control/control_flow.h helps to write
/// one.
///
/// Inputs: optional limit, optional first condition, the first states, the fixed inputs.
/// The body's inputs: the int64 count of passes so far, the states, the fixed inputs.
/// The body's outputs: whether to go on, the next states, one value per record.
/// Outputs: the last states, then one per record.
///
/// A state may change its shape from pass to pass, and so may a value of which the last is kept.
struct Loop {
  static constexpr std::string_view name = "Loop";
  enum Input : size_t { kLimit, kCondition, kFirstState };

  Subgraph body;
  int64_t state_count = 0;
  std::vector<Record> records;

  std::vector<Var> expand(const ExpandContext& context) const;
  void infer(InferContext& context) const;
  void for_each_subgraph(FunctionRef<void(Subgraph&)> visit) { visit(body); }
};

/// The type of a record of values of type `item`, if it can be told.
std::optional<TensorType> recorded_type(Record record, const TensorType& item,
                                        std::optional<int64_t> passes);

void verify_condition(const TensorType& type);
void verify_next_state(size_t index, const TensorType& state, const TensorType& next);

/// A condition is one element: an integer or bool that is not 0, or a float of magnitude above
/// 1e-5.
bool condition_holds(const TensorView& condition);

}  // namespace wrenlite::ops
