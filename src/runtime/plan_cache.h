#pragma once

#include <algorithm>
#include <list>
#include <set>
#include <utility>

#include "dnn/core/memory_pool.h"
#include "dnn/core/reclaimer.h"
#include "graph/graph.h"
#include "runtime/arena.h"

namespace wrenlite {

/// Bounds the bytes that all plans of a session hold, by evicting the least recently used. Stages
/// own the plans, and a plan owns the stages of its loops and of the rest of the graph.
class PlanCache final : public Reclaimer {
 public:
  /// Enough for applications that alternate between a few sizes. A stage keeps this many plans,
  /// and the cache has room for this many of its largest run, so large models keep theirs too.
  static constexpr size_t kPlansKept = 8;

  /// Memory that counts towards the bound for as long as this lives.
  class Share {
   public:
    explicit Share(PlanCache& cache) : cache_(cache) {}
    ~Share() { resize(0); }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

    PlanCache& cache() const { return cache_; }
    void resize(int64_t bytes) { cache_.bytes_ += bytes - std::exchange(bytes_, bytes); }
    /// As resize(), for memory that the run in progress has used.
    void use(int64_t bytes) {
      resize(bytes);
      cache_.run_bytes_ += bytes;
      cache_.largest_run_ = std::max(cache_.largest_run_, cache_.run_bytes_);
    }

   private:
    PlanCache& cache_;
    int64_t bytes_ = 0;
  };

  /// A share that can be evicted.
  class Item : public Share {
   public:
    explicit Item(PlanCache& cache)
        : Share(cache), place_(cache.items_.insert(cache.items_.end(), this)) {}
    /// Has its owner destroy it.
    virtual void evict() = 0;

   protected:
    ~Item() { cache().items_.erase(place_); }

   private:
    friend class PlanCache;

    std::list<Item*>::iterator place_;
    bool is_pinned_ = false;
  };

  /// Keeps an item from being evicted, and then makes it the most recently used. The item that owns
  /// it is pinned for longer, so the leaves of the tree are evicted first.
  class Pin {
   public:
    explicit Pin(Item& item) : item_(item) { item.is_pinned_ = true; }
    ~Pin() {
      item_.is_pinned_ = false;
      std::list<Item*>& items = item_.cache().items_;
      if (items.back() != &item_) items.splice(items.end(), items, item_.place_);
    }
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;

   private:
    Item& item_;
  };

  /// Both must outlive the cache.
  PlanCache(const Graph& model, Arena& arena);
  ~PlanCache();

  /// An estimate of what a graph holds, with its constants unless they vary or are the model's.
  int64_t bytes_of(const Graph& graph) const;
  /// The same for a plan of the graph.
  int64_t bytes_of_plan(const Graph& graph) const;

  /// What the run in progress has used so far. A loop rewinds it, so that only one pass counts.
  int64_t run_bytes() const { return run_bytes_; }
  void rewind_run(int64_t bytes) { run_bytes_ = bytes; }

  /// Lets the bound shrink, once all plans have been freed.
  void forget_runs() {
    largest_run_ = 0;
    memory_pool_.clear();
  }

  /// For refitting.
  MemoryPool& memory_pool() { return memory_pool_; }

  /// Whether a plan for the largest run could be added without evicting another.
  bool has_room() const { return bytes_ + largest_run_ <= bound(); }
  /// Evicts until the cache is within its bound.
  void trim();
  /// Evicts one plan or, when there is none to spare, releases the arena if that is idle.
  bool reclaim() override;

 private:
  int64_t bound() const;
  void add_model_constants(const Graph& graph);
  bool evict_oldest();

  Arena& arena_;
  MemoryPool memory_pool_;
  std::set<const TensorStorage*> model_constants_;
  /// The least recently used comes first.
  std::list<Item*> items_;
  int64_t bytes_ = 0;
  int64_t run_bytes_ = 0;
  int64_t largest_run_ = 0;
};

}  // namespace wrenlite
