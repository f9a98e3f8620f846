#include "runtime/plan_cache.h"

#include "dnn/core/tensor_storage.h"
#include "passes/assign_layouts.h"

namespace wrenlite {
namespace {

// Lets a small model keep many of the paths that its data can take.
constexpr int64_t kSpareBytes = int64_t{8} << 20;
// Typical sizes of what a node and its kernel allocate. A kernel's own tables grow only with a line
// or the channels of its operands; larger tables are constants of the graph.
constexpr int64_t kNodeBytes = 256;
constexpr int64_t kKernelBytes = 2048;

}  // namespace

PlanCache::PlanCache(const Graph& model, Arena& arena) : arena_(arena) {
  add_model_constants(model);
}

PlanCache::~PlanCache() = default;

void PlanCache::add_model_constants(const Graph& graph) {
  for (const Value& value : graph.values) {
    if (value.constant) model_constants_.insert(value.constant.storage().get());
  }
  for (const Node& node : graph.nodes) {
    Operator(node.op).rewrite_subgraphs([&](Subgraph& inner) { add_model_constants(*inner); });
  }
}

int64_t PlanCache::bytes_of(const Graph& graph) const {
  int64_t bytes = graph.values.capacity() * sizeof(Value) + graph.nodes.size() * kNodeBytes;
  for (const Value& value : graph.values) {
    if (value.constant && value.origin <= kFixed &&
        !model_constants_.contains(value.constant.storage().get()))
      bytes += sizeof(TensorStorage) + value.constant.type().bytes();
  }
  return bytes;
}

int64_t PlanCache::bytes_of_plan(const Graph& graph) const {
  return bytes_of(graph) + graph.values.size() * sizeof(passes::ValuePlace) +
         graph.nodes.size() * kKernelBytes;
}

int64_t PlanCache::bound() const { return int64_t{kPlansKept} * largest_run_ + kSpareBytes; }

void PlanCache::trim() {
  while (bytes_ > bound() && evict_oldest()) {
  }
}

bool PlanCache::reclaim() { return evict_oldest() || arena_.release_if_idle(); }

bool PlanCache::evict_oldest() {
  for (Item* item : items_) {
    if (item->is_pinned_) continue;
    item->evict();
    return true;
  }
  return false;
}

}  // namespace wrenlite
