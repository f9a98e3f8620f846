#include "graph/fold_cache.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace wrenlite {
namespace {

// Up to this size, constants are compared by their elements, and cheaper to fold than to look up.
constexpr int64_t kSmallBytes = 256;
// A node's folds are searched one by one.
constexpr size_t kMostFoldsOfNode = 64;

}  // namespace

bool are_same_constant(const Tensor& a, const Tensor& b) {
  if (!a || !b) return !a && !b;
  if (a.type() != b.type()) return false;
  if (a.storage() == b.storage()) return true;
  const int64_t bytes = a.type().bytes();
  return bytes == 0 || (bytes <= kSmallBytes && std::memcmp(a.data(), b.data(), bytes) == 0);
}

std::vector<Tensor> FoldCache::fold(const Operator& source, const Operator& op,
                                    const std::vector<Tensor>& inputs, size_t output_count,
                                    FunctionRef<std::vector<Tensor>()> compute) {
  const auto is_large = [](const Tensor& x) { return x && x.type().bytes() > kSmallBytes; };
  if (std::none_of(inputs.begin(), inputs.end(), is_large)) return compute();
  const void* key = source.identity().get();
  size_t count = 0;
  for (auto [entry, end] = folds_.equal_range(key); entry != end; ++entry, ++count) {
    Fold& fold = entry->second;
    if (fold.results.size() == output_count && fold.op.is_same_as(op) &&
        std::equal(inputs.begin(), inputs.end(), fold.inputs.begin(), fold.inputs.end(),
                   are_same_constant)) {
      fold.is_used = true;
      return fold.results;
    }
  }
  if (count == kMostFoldsOfNode) return compute();
  return folds_.emplace(key, Fold{source, op, inputs, compute()})->second.results;
}

void FoldCache::forget_unused() {
  for (auto entry = folds_.begin(); entry != folds_.end();) {
    entry = std::exchange(entry->second.is_used, false) ? std::next(entry) : folds_.erase(entry);
  }
}

}  // namespace wrenlite
