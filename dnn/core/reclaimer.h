#pragma once

namespace wrenlite {

/// A cache that gives up memory before the thread's Budget refuses a block.
class Reclaimer {
 public:
  /// While it lives, any allocation on this thread that meets the limit calls `reclaimer`, once
  /// those of the scopes inside it have nothing left.
  class Scope {
   public:
    explicit Scope(Reclaimer& reclaimer);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    /// False if none of this thread's reclaimers freed anything.
    static bool reclaim_any();

   private:
    Reclaimer& reclaimer_;
    /// Saves a second look-up of thread-local storage in each run.
    const Scope*& innermost_;
    const Scope* outer_;
  };

  /// Frees something that is not in use. False if nothing is left.
  virtual bool reclaim() = 0;

 protected:
  ~Reclaimer() = default;
};

}  // namespace wrenlite
