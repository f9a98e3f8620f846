#pragma once

#include <map>

#include "graph/operator.h"

namespace wrenlite {

/// The generators of a session's random operators, which outlive its plans.
class RandomStates {
 public:
  /// Null until the operator has been bound: see BindContext::state().
  std::shared_ptr<void>& of(const Operator& op) {
    if (states_.size() > 2 * live_count_) {
      std::erase_if(states_, [](const auto& entry) { return entry.first.expired(); });
      live_count_ = states_.size();
    }
    return states_[op.identity()];
  }

 private:
  std::map<std::weak_ptr<const void>, std::shared_ptr<void>, std::owner_less<>> states_;
  /// As of the last sweep.
  size_t live_count_ = 0;
};

}  // namespace wrenlite
