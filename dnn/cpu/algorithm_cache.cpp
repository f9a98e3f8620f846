#include "dnn/cpu/algorithm_cache.h"

namespace wrenlite::dnn {

AlgorithmCache& AlgorithmCache::instance() {
  static auto* const cache = new AlgorithmCache;
  return *cache;
}

std::optional<std::string> AlgorithmCache::find(const std::string& problem) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(problem);
  return found == entries_.end() ? std::nullopt : std::optional(found->second);
}

void AlgorithmCache::insert(const std::string& problem, std::string algorithm) {
  std::unique_lock lock(mutex_);
  entries_[problem] = std::move(algorithm);
  const std::function<void()> notify = on_insert_;
  lock.unlock();
  if (notify) notify();
}

AlgorithmCache::Entries AlgorithmCache::entries() const {
  const std::lock_guard lock(mutex_);
  return entries_;
}

void AlgorithmCache::load(const Entries& entries, std::function<void()> on_insert) {
  const std::lock_guard lock(mutex_);
  for (const auto& [problem, algorithm] : entries) entries_[problem] = algorithm;
  on_insert_ = std::move(on_insert);
}

}  // namespace wrenlite::dnn
