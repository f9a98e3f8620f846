#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "dnn/core/process.h"

namespace wrenlite::dnn {

/// How a kernel is chosen where there are several.
enum class AlgorithmPolicy : uint8_t {
  estimate,            ///< by a cost model
  recall_or_estimate,  ///< from the cache, else by the cost model
  recall_or_measure,   ///< from the cache, else by timing them; the result goes into the cache
};

/// The choices that were measured in this process or loaded into it. Any thread may use it.
class AlgorithmCache {
 public:
  /// From a problem's description to the name of its fastest algorithm.
  using Entries = std::map<std::string, std::string>;

  static AlgorithmCache& instance();

  std::optional<std::string> find(const std::string& problem) const;
  void insert(const std::string& problem, std::string algorithm);
  Entries entries() const;
  /// Adds `entries`. From now on `on_insert`, if not null, is called after each insert().
  void load(const Entries& entries, std::function<void()> on_insert);

 private:
  mutable platform::ProcessMutex mutex_;
  Entries entries_;
  std::function<void()> on_insert_;
};

}  // namespace wrenlite::dnn
