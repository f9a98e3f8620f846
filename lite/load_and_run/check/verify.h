// Checks the tuned plan, step by step, against the model's own nodes on the reference kernels.
#pragma once

#include <optional>

#include "lite/load_and_run/check/difference.h"
#include "lite/load_and_run/model_nodes.h"

namespace wrenlite {
class LoadedModel;
}

namespace wrenlite::tool {

/// A place in the model, and what is wrong there.
struct Fault {
  std::string node;
  std::string op;
  std::string kernel;
  std::string value;
  std::string complaint;
};

struct Verification {
  int64_t values = 0;
  /// The largest difference in a float value, over that value's largest magnitude.
  double largest_error = 0;
  /// In the order of the model's nodes.
  std::vector<Fault> differences;
  /// Where a NaN first appears on the reference kernels. For an input, it has no `op`.
  std::optional<Fault> first_nan;
  bool outputs_hold_nan = false;

  bool passed() const { return differences.empty() && !outputs_hold_nan; }
};

/// Runs `tuned` on its present inputs, keeping the values that the model names. Then it runs
/// `plain`, the same model as `nodes` has named it, with no pass and on the reference kernels. Each
/// value there is compared with the kept one and then replaced by it, so that rounding cannot add
/// up, and a wrong step spoils no later one.
///
/// The relative tolerance applies to the largest magnitude in a value.
Verification verify(LoadedModel& tuned, const std::shared_ptr<const Graph>& plain,
                    const ModelNodes& nodes, const Tolerance& tolerance);

}  // namespace wrenlite::tool
