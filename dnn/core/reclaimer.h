#pragma once

namespace wrenlite {

/// A cache that gives up memory before the thread's Budget refuses a block.
class Reclaimer {
 public:
  /// While it lives, any allocation on this thread that meets the limit calls `reclaimer`.
  class Scope {
   public:
    explicit Scope(Reclaimer& reclaimer);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    /// Saves a second look-up of thread-local storage in each run.
    Reclaimer*& current_;
    Reclaimer* outer_;
  };

  /// Frees something that is not in use. False if nothing is left.
  virtual bool reclaim() = 0;

 protected:
  ~Reclaimer() = default;
};

}  // namespace wrenlite
